#include "analysis/lookup.h"
#include "base/text.h"
#include "view/export.h"
#include "view/number.h"

#include <pprof.pb-c.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW = 15 + 16, MOST_LABELS = 6 };

/* Messages point to their parts, which the arena holds. An id is a position in its list, plus 1. */
struct builder {
    const struct analysis *analysis;
    const struct selection *selection;
    const struct pprof_style *style;
    struct arena arena;
    struct intern_table texts, mapping_keys, function_keys, location_keys;
    struct map mapping_of_object;
    VEC(Pprof__Mapping *) mappings;
    VEC(Pprof__Function *) functions;
    VEC(Pprof__Location *) locations;
    VEC(Pprof__Sample *) samples;
};

#define NEW(builder, ...) keep(builder, &(__VA_ARGS__), sizeof(__VA_ARGS__))

static void *keep(struct builder *builder, const void *message, size_t size) {
    return arena_copy(&builder->arena, message, size);
}

/* Readers may insist on valid UTF-8. */
static int64_t text_id(struct builder *builder, const char *text) {
    struct buffer printable = {0};
    buffer_append_printable(&printable, text);
    uint32_t id = intern_text(&builder->texts, buffer_text(&printable));
    vec_free(&printable);
    return id - 1;
}

static uint32_t find_mapping(struct builder *builder, const struct profile_object *object) {
    int64_t key[] = {text_id(builder, *object->path ? object->path : object->name),
                     text_id(builder, object->build_id)};
    uint32_t id = intern_bytes(&builder->mapping_keys, key, sizeof key);
    if (id > builder->mappings.count) {
        Pprof__Mapping mapping = PPROF__MAPPING__INIT;
        mapping.id = id;
        mapping.path_text = key[0];
        mapping.build_id_text = key[1];
        /* Named already: readers must not look for the file. */
        mapping.has_functions = mapping.has_files = mapping.has_lines = true;
        mapping.has_inlined_frames = true;
        vec_push(&builder->mappings, NEW(builder, mapping));
    }
    return id;
}

static uint64_t mapping_id(struct builder *builder, const struct profile_frame *frame) {
    uint64_t id = map_get(&builder->mapping_of_object, frame->object);
    if (!id) {
        id = find_mapping(builder, &builder->analysis->profile->objects.items[frame->object]);
        map_put(&builder->mapping_of_object, frame->object, id);
    }
    Pprof__Mapping *mapping = builder->mappings.items[id - 1];
    mapping->end = MAX_OF(mapping->end, frame->offset + 1);
    return id;
}

static uint64_t function_id(struct builder *builder, const struct label *label) {
    uint64_t key[] = {label->symbol, (uintptr_t)label->file};
    uint32_t id = intern_bytes(&builder->function_keys, key, sizeof key);
    if (id > builder->functions.count) {
        const struct symbol *symbol = analysis_symbol(builder->analysis, label->symbol);
        Pprof__Function function = PPROF__FUNCTION__INIT;
        function.id = id;
        function.name_text = text_id(builder, symbol->name);
        /* pprof would shorten a name that equals its system name once more, in its own way. */
        if (!text_equal(symbol->name, symbol->full_name))
            function.system_name_text = text_id(builder, symbol->full_name);
        function.file_text = text_id(builder, label->file);
        vec_push(&builder->functions, NEW(builder, function));
    }
    return id;
}

/* `labels` are what shows of one frame, outermost first. */
static uint64_t location_id(struct builder *builder, const uint32_t *labels, size_t count) {
    const struct analysis *analysis = builder->analysis;
    uint32_t id = intern_bytes(&builder->location_keys, labels, count * sizeof *labels);
    if (id <= builder->locations.count)
        return id;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    location.lines = arena_alloc(&builder->arena, count * sizeof *location.lines);
    while (location.n_lines < count) {
        const struct label *label = analysis_label(analysis, labels[count - 1 - location.n_lines]);
        Pprof__Line line = PPROF__LINE__INIT;
        line.function_id = function_id(builder, label);
        line.line = label->line;
        location.lines[location.n_lines++] = NEW(builder, line);
    }
    const struct label *real = analysis_label(analysis, labels[0]);
    if (real->frame != NO_FRAME &&
        analysis_symbol(analysis, real->symbol)->kind != SYMBOL_TRUNCATED) {
        const struct profile_frame *frame = &analysis->profile->frames.items[real->frame];
        location.mapping_id = mapping_id(builder, frame);
        location.address = frame->offset;
    }
    vec_push(&builder->locations, NEW(builder, location));
    return id;
}

static bool is_inlined_into(const struct analysis *analysis, uint32_t inner, uint32_t outer) {
    const struct label *label = analysis_label(analysis, inner);
    return label->inlined && outer < inner &&
           analysis_label(analysis, outer)->frame == label->frame;
}

static void set_locations(struct builder *builder, Pprof__Sample *sample, const u32_vec *labels) {
    sample->location_ids =
        arena_alloc(&builder->arena, labels->count * sizeof *sample->location_ids);
    for (size_t end = labels->count, start; end; end = start) {
        for (start = end - 1; start && is_inlined_into(builder->analysis, labels->items[start],
                                                       labels->items[start - 1]);)
            start--;
        sample->location_ids[sample->n_location_ids++] =
            location_id(builder, labels->items + start, end - start);
    }
}

static void add_label(struct builder *builder, Pprof__Sample *sample, const char *key,
                      const char *value) {
    Pprof__Label label = PPROF__LABEL__INIT;
    label.key_text = text_id(builder, key);
    label.value_text = text_id(builder, value);
    if (*value)
        sample->labels[sample->n_labels++] = NEW(builder, label);
}

static void set_labels(struct builder *builder, Pprof__Sample *sample, const struct cell *cell) {
    const struct profile_thread *thread = &builder->analysis->profile->threads.items[cell->thread];
    sample->labels = arena_alloc(&builder->arena, MOST_LABELS * sizeof *sample->labels);
    if (builder->selection->details & DETAIL_THREAD) {
        if (intern_count(&builder->analysis->hosts) > 1)
            add_label(builder, sample, "host", analysis_host(builder->analysis, cell->thread));
        add_label(builder, sample, "process", thread->process_name);
        add_label(builder, sample, "thread", thread->name);
        add_label(builder, sample, "pid", thread->pid ? format_decimal(thread->pid, 0).text : "");
        add_label(builder, sample, "tid", thread->tid ? format_decimal(thread->tid, 0).text : "");
    }
    if (builder->selection->event->flags & EVENT_WALL)
        add_label(builder, sample, "state", thread_state_name(cell->state));
}

static void add_samples(struct builder *builder) {
    struct cost sum = {0};
    u32_vec labels = {0};
    vec_each (cell, &builder->selection->cells) {
        int64_t values[] = {(int64_t)cost_add_rounded(&sum, &cell->cost, builder->selection->event),
                            (int64_t)cell->cost.weight};
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        sample.values = NEW(builder, values);
        sample.n_values = COUNT_OF(values);
        analysis_stack(builder->analysis, cell->stack, cell->thread, cell->state, &labels);
        set_locations(builder, &sample, &labels);
        set_labels(builder, &sample, cell);
        vec_push(&builder->samples, NEW(builder, sample));
    }
    vec_free(&labels);
}

static Pprof__ValueType *value_type(struct builder *builder, const char *name, const char *unit) {
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type_text = text_id(builder, name);
    type.unit_text = text_id(builder, unit);
    return NEW(builder, type);
}

/* Other tools know time by these names; two types must not share one. */
static const char *type_name(const struct profile_event *event) {
    if (event->unit == UNIT_NANOSECONDS)
        return event->flags & EVENT_WALL ? "wall" : "cpu";
    return text_equal(event->name, "samples") ? "events" : event->name;
}

/* Readers take the first mapping for the program's. */
static void add_main_mapping(struct builder *builder) {
    const struct profile *profile = builder->analysis->profile;
    const char *program = main_program(builder->analysis, &builder->selection->cells);
    vec_each (frame, &profile->frames)
        if (program && !builder->mappings.count &&
            text_equal(profile->objects.items[frame->object].name, program))
            mapping_id(builder, frame);
}

static Pprof__Profile build_profile(struct builder *builder) {
    const struct profile *source = builder->analysis->profile;
    const struct profile_event *event = builder->selection->event;
    Pprof__Profile profile = PPROF__PROFILE__INIT;
    text_id(builder, "");
    const char *name = builder->style->type_name ? builder->style->type_name : type_name(event);
    profile.period_type = value_type(builder, name, unit_name(event->unit));
    profile.period = (int64_t)event->period;
    Pprof__ValueType *types[] = {value_type(builder, "samples", "count"), profile.period_type};
    profile.sample_types = NEW(builder, types);
    profile.n_sample_types = COUNT_OF(types);
    profile.time_nanos = (int64_t)profile_start_wall(source);
    profile.duration_nanos = (int64_t)analysis_duration(builder->analysis);
    if (!builder->style->is_cheap)
        add_main_mapping(builder);
    add_samples(builder);
    profile.samples = builder->samples.items;
    profile.n_samples = builder->samples.count;
    profile.mappings = builder->mappings.items;
    profile.n_mappings = builder->mappings.count;
    profile.locations = builder->locations.items;
    profile.n_locations = builder->locations.count;
    profile.functions = builder->functions.items;
    profile.n_functions = builder->functions.count;
    profile.n_texts = intern_count(&builder->texts);
    profile.texts = arena_alloc(&builder->arena, profile.n_texts * sizeof *profile.texts);
    for (uint32_t i = 0; i < profile.n_texts; i++)
        profile.texts[i] = (char *)intern_key(&builder->texts, i + 1).bytes;
    return profile;
}

static bool append_gzipped(struct buffer *out, const uint8_t *bytes, size_t size, int level) {
    z_stream stream = {.next_in = bytes, .avail_in = (uInt)size};
    if (size > INT32_MAX ||
        deflateInit2(&stream, level, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    stream.avail_out = (uInt)deflateBound(&stream, (uLong)size);
    vec_reserve(out, out->count + stream.avail_out);
    stream.next_out = out->items + out->count;
    bool whole = deflate(&stream, Z_FINISH) == Z_STREAM_END;
    out->count += stream.total_out;
    deflateEnd(&stream);
    return whole;
}

/* The format spells each stack out, and it is built in memory. */
static bool check_size(const struct profile *profile, const struct selection *selection,
                       struct error *error) {
    struct allowance allowance = allowance_for(profile->size);
    vec_each (cell, &selection->cells)
        allowance_take(&allowance, profile->stacks.items[cell->stack].depth * sizeof(uint64_t));
    return allowance_check(&allowance, error) || error_prefix(error, "the recording as pprof");
}

bool append_pprof(struct buffer *out, const struct analysis *analysis,
                  const struct selection *selection, const struct pprof_style *style,
                  struct error *error) {
    if (!check_size(analysis->profile, selection, error))
        return false;
    struct builder builder = {analysis, selection, style};
    Pprof__Profile profile = build_profile(&builder);
    size_t size = pprof__profile__get_packed_size(&profile);
    uint8_t *packed = xmalloc(size);
    bool appended = (!style->size_limit || size <= style->size_limit) &&
                    append_gzipped(out, packed, pprof__profile__pack(&profile, packed),
                                   style->is_cheap ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION);
    free(packed);
    map_free(&builder.mapping_of_object);
    vec_free(&builder.mappings);
    vec_free(&builder.functions);
    vec_free(&builder.locations);
    vec_free(&builder.samples);
    intern_table_free(&builder.texts);
    intern_table_free(&builder.mapping_keys);
    intern_table_free(&builder.function_keys);
    intern_table_free(&builder.location_keys);
    arena_free(&builder.arena);
    return appended || error_set(error, "the profile is too large for pprof's format");
}
