#include "base/text.h"
#include "os/file.h"
#include "profile/chunk.h"
#include "profile/source.h"

#include <errno.h>
#include <inttypes.h>

/* Samples are streamed, but a few bytes of them can each make a cell of the analysis. */
enum { SAMPLE_BYTE_COST = 4 };
enum { INLINED_CALL_COST = 32 };

struct profile *profile_new(void) {
    struct profile *profile = xcalloc(1, sizeof *profile);
    profile->allowance = allowance_for(0);
    vec_push(&profile->stacks, (struct profile_stack){0});
    return profile;
}

static void end_segment(struct profile_source *source) {
    if (!source->segments.count)
        return;
    vec_free(&vec_last(&source->segments).strings);
    map_free(&vec_last(&source->segments).events_of_kind);
}

static void begin_segment(struct profile *profile, struct profile_source *source) {
    end_segment(source);
    struct segment_ids ids = {
        .segment = (uint32_t)profile->segments.count,
        .threads = {(uint32_t)profile->threads.count},
        .objects = {(uint32_t)profile->objects.count},
        .functions = {(uint32_t)profile->functions.count},
        .frames = {(uint32_t)profile->frames.count},
        .stacks = {(uint32_t)profile->stacks.count},
    };
    vec_push(&source->segments, ids);
    vec_push(&profile->segments, (struct profile_segment){0});
}

static bool take_chunk(struct profile *profile, struct profile_source *source,
                       struct chunk *chunk) {
    allowance_grow(&profile->allowance, CHUNK_HEADER_SIZE + chunk->stored.count);
    if (chunk->type == CHUNK_SEGMENT)
        begin_segment(profile, source);
    if (chunk->type != CHUNK_DICTIONARY && chunk->type != CHUNK_SAMPLES)
        return true;
    uint64_t cost = chunk->type == CHUNK_SAMPLES ? SAMPLE_BYTE_COST : 1;
    if (!source->segments.count || !allowance_take(&profile->allowance, cost * chunk->body_size))
        return false;
    return chunk->type == CHUNK_SAMPLES ||
           (chunk_inflate(chunk) &&
            dictionary_read(profile, &vec_last(&source->segments),
                            cursor_over(chunk->body.items, chunk->body.count)));
}

void source_mark_damaged(struct profile *profile, struct profile_source *source, uint64_t offset) {
    source->usable_size = offset;
    vec_push(&profile->damage,
             arena_printf(&profile->arena,
                          "%s is damaged at byte %" PRIu64 ": showing what came before",
                          source->name, offset));
}

/* A later version may put chunks of its own after the end. */
static bool is_known(enum chunk_type type) {
    return type == CHUNK_SEGMENT || type == CHUNK_DICTIONARY || type == CHUNK_SAMPLES ||
           type == CHUNK_END || type == CHUNK_NEXT_FILE;
}

static void read_dictionaries(struct profile *profile, struct profile_source *source) {
    struct chunk chunk = {0};
    enum chunk_status status;
    bool ended = false, lacks_end = false;
    source->usable_size = FILE_HEADER_SIZE;
    while ((status = chunk_read(&chunk, source->file)) == CHUNK_READ) {
        if (!take_chunk(profile, source, &chunk)) {
            status = CHUNK_DAMAGED;
            break;
        }
        source->usable_size += CHUNK_HEADER_SIZE + chunk.stored.count;
        lacks_end |= chunk.type == CHUNK_NEXT_FILE && !ended;
        ended = is_known(chunk.type) ? chunk.type == CHUNK_END : ended;
    }
    end_segment(source);
    chunk_free(&chunk);
    if (status == CHUNK_DAMAGED || (ended && status == CHUNK_TORN))
        source_mark_damaged(profile, source, source->usable_size);
    else if (!ended || lacks_end)
        vec_push(&profile->damage,
                 arena_printf(&profile->arena,
                              "%s is cut short, or still being recorded: showing what it holds",
                              source->name));
}

static void name_by_offset(struct profile *profile, struct profile_frame *frame) {
    const struct profile_object *object = &profile->objects.items[frame->object];
    struct profile_function function = {.name = TRUNCATED_NAME, .short_name = ""};
    if (object->kind != CODE_TRUNCATED) {
        function.name =
            arena_printf(&profile->arena, "%.255s+0x%" PRIx64, object->name, frame->offset);
        function.flags = FUNCTION_UNNAMED;
    }
    allowance_take(&profile->allowance, sizeof function + strlen(function.name));
    struct profile_place place = {.function = (uint32_t)profile->functions.count, .file = ""};
    vec_push(&profile->functions, function);
    frame->places = arena_copy(&profile->arena, &place, sizeof place);
    frame->place_count = 1;
}

/* Views make a node of each inlined call of each stack. */
static void charge_inlined_calls(struct profile *profile, struct id_range stacks) {
    uint64_t calls = 0;
    for (uint32_t id = stacks.first; id < stacks.first + stacks.count; id++)
        calls += MAX_OF(profile->frames.items[profile->stacks.items[id].frame].place_count, 1U) - 1;
    allowance_take(&profile->allowance, calls * INLINED_CALL_COST);
}

static void complete(struct profile *profile, struct profile_source *source) {
    vec_each (ids, &source->segments) {
        for (uint32_t i = 0; i < ids->frames.count && !profile->allowance.is_spent; i++)
            if (!profile->frames.items[ids->frames.first + i].place_count)
                name_by_offset(profile, &profile->frames.items[ids->frames.first + i]);
        charge_inlined_calls(profile, ids->stacks);
        const struct profile_segment *segment = &profile->segments.items[ids->segment];
        if (segment->start && (!profile->start || segment->start < profile->start))
            profile->start = segment->start;
        profile->end = MAX_OF(profile->end, segment->end);
    }
    profile->size += source->usable_size;
}

bool profile_add(struct profile *profile, FILE *file, const char *name, struct error *error) {
    bool readable = (file_seek(file, 0) || error_system(error, errno, "cannot read it")) &&
                    file_header_read(file, error);
    if (!readable) {
        fclose(file);
        return error_prefix(error, "%s", name);
    }
    struct profile_source source = {.file = file, .name = arena_strdup(&profile->arena, name)};
    read_dictionaries(profile, &source);
    complete(profile, &source);
    vec_push(&profile->sources, source);
    return allowance_check(&profile->allowance, error) || error_prefix(error, "%s", name);
}

void profile_free(struct profile *profile) {
    if (!profile)
        return;
    vec_each (source, &profile->sources) {
        fclose(source->file);
        vec_each (ids, &source->segments)
            vec_free(&ids->events);
        vec_free(&source->segments);
    }
    vec_free(&profile->sources);
    vec_each (segment, &profile->segments)
        vec_free(&segment->properties);
    vec_free(&profile->segments);
    vec_free(&profile->events);
    vec_free(&profile->threads);
    vec_free(&profile->objects);
    vec_free(&profile->functions);
    vec_free(&profile->frames);
    vec_free(&profile->stacks);
    vec_free(&profile->notes);
    vec_free(&profile->damage);
    intern_table_free(&profile->known_notes);
    intern_table_free(&profile->event_kinds);
    map_free(&profile->event_ids);
    arena_free(&profile->arena);
    free(profile);
}

const char *profile_segment_property(const struct profile_segment *segment, const char *key) {
    for (size_t i = segment->properties.count; i-- > 0;)
        if (text_equal(segment->properties.items[i].key, key))
            return segment->properties.items[i].value;
    return "";
}

const char *profile_property(const struct profile *profile, const char *key) {
    vec_each (segment, &profile->segments) {
        const char *value = profile_segment_property(segment, key);
        if (*value)
            return value;
    }
    return "";
}
