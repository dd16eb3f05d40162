#include "annotate/builder.h"

struct annotator {
    const struct analysis *analysis;
    struct code_origins origins;
    struct sources sources;
    struct map codes; /* by object */
};

struct annotator *annotator_new(const struct analysis *analysis,
                                const struct annotation_settings *settings) {
    struct annotator *annotator = xcalloc(1, sizeof *annotator);
    annotator->analysis = analysis;
    annotator->origins = (struct code_origins){analysis->profile, binary_cache_new(),
                                               debug_server_new(), "/proc/kcore", "/proc/kallsyms"};
    annotator->sources = (struct sources){settings, annotator->origins.cache};
    return annotator;
}

void annotator_free(struct annotator *annotator) {
    if (!annotator)
        return;
    map_each (entry, &annotator->codes)
        object_code_free(map_entry_pointer(entry));
    map_free(&annotator->codes);
    sources_free(&annotator->sources);
    binary_cache_free(annotator->origins.cache);
    debug_server_free(annotator->origins.server);
    free(annotator);
}

static struct object_code *code_of(struct annotator *annotator, uint32_t object) {
    if (!map_get(&annotator->codes, object))
        map_put_pointer(&annotator->codes, object, object_code_open(&annotator->origins, object));
    return map_get_pointer(&annotator->codes, object);
}

static void learn_names(struct builder *builder) {
    const struct analysis *analysis = builder->analysis;
    vec_each (label, &analysis->names.labels)
        if (label->symbol == builder->annotation->symbol && label->frame != NO_FRAME) {
            const char *name = analysis->profile->functions.items[label->function].name;
            map_put(&builder->names, (uintptr_t)builder_text(builder, name), true);
        }
}

static void add_to_summary(struct builder *builder, const struct annotation_line *instruction) {
    annotation_line_vec *hottest = &builder->annotation->hottest;
    if (!instruction->line) {
        vec_push(hottest, *instruction);
        return;
    }
    uint32_t file = intern_text(&builder->annotation->texts, instruction->file);
    uint64_t number =
        map_get_or_put(&builder->summary, map_pair(file, instruction->line), hottest->count + 1);
    if (number > hottest->count)
        vec_push(hottest, builder_source_line(builder, instruction, instruction->line));
    cost_add(&hottest->items[number - 1].self, &instruction->self);
    cost_add(&hottest->items[number - 1].calls, &instruction->calls);
}

static void add_part_heading(struct builder *builder) {
    const struct part *part = builder->part;
    struct annotation_line heading = builder_blank_line(LINE_PART);
    heading.text = builder_text(builder, part->function.name);
    heading.self = part->self;
    heading.calls = part->calls;
    heading.address = part->function.start;
    heading.size = part->function.size;
    vec_push(&builder->annotation->lines, heading);
}

static bool has_source_lines(const annotation_line_vec *instructions) {
    vec_each (instruction, instructions)
        if (instruction->line)
            return true;
    return false;
}

static void take_warnings(struct builder *builder) {
    struct symbolizer *symbolizer = object_code_symbolizer(builder->code);
    for (const char *warning; symbolizer && (warning = symbolizer_take_warning(symbolizer));)
        builder_note(builder, "%s", warning);
}

/* False, with the reason, if the part has nothing to show. */
static bool add_part(struct builder *builder, struct error *error) {
    annotation_line_vec instructions = {0};
    bool has_code = list_instructions(builder, &instructions, error);
    if (!has_code) {
        builder_note(builder, "no assembly: %s", error->message);
        list_spots(builder, &instructions);
    }
    take_warnings(builder);
    bool has_lines = has_source_lines(&instructions);
    add_part_heading(builder);
    if (has_code && !(builder->settings->no_assembly && has_lines))
        lay_out_interleaved(builder, &instructions);
    else
        lay_out_source(builder, &instructions);
    if (has_code && !has_lines && !builder->settings->no_source)
        builder_note(builder, "no source: %s has no line information here",
                     analysis_symbol(builder->analysis, builder->part->symbol)->module);
    vec_each (instruction, &instructions)
        if (instruction->self.weight || instruction->calls.weight)
            add_to_summary(builder, instruction);
    vec_free(&instructions);
    return has_code || has_lines;
}

static int hottest_first(const void *left, const void *right) {
    const struct annotation_line *a = left, *b = right;
    if (a->self.weight != b->self.weight)
        return ORDER_OF(b->self.weight, a->self.weight);
    if (a->calls.weight != b->calls.weight)
        return ORDER_OF(b->calls.weight, a->calls.weight);
    return a->line != b->line ? ORDER_OF(a->line, b->line) : ORDER_OF(a->address, b->address);
}

static bool add_parts(struct annotator *annotator, struct builder *builder, const part_vec *parts,
                      struct error *reason) {
    bool shown = false;
    error_fill(reason, 0, false, "it has no samples");
    vec_each (part, parts) {
        builder->part = part;
        builder->code = code_of(annotator, part->object);
        cost_add(&builder->annotation->self, &part->self);
        shown |= add_part(builder, reason);
    }
    vec_sort(&builder->annotation->hottest, hottest_first);
    return shown;
}

struct annotation *annotation_build(struct annotator *annotator, const cell_vec *cells,
                                    uint32_t symbol, struct error *error) {
    struct annotation *annotation = xcalloc(1, sizeof *annotation);
    annotation->symbol = symbol;
    struct builder builder = {annotator->analysis, annotator->sources.settings, &annotator->sources,
                              annotation};
    learn_names(&builder);
    part_vec parts = {0};
    parts_gather(annotator->analysis, cells, symbol, &parts);
    struct error reason;
    if (!add_parts(annotator, &builder, &parts, &reason)) {
        error_fill(error, 0, false, "cannot annotate %.200s: %s",
                   analysis_symbol(annotator->analysis, symbol)->name, reason.message);
        annotation_free(annotation);
        annotation = NULL;
    }
    parts_free(&parts);
    map_free(&builder.names);
    map_free(&builder.summary);
    return annotation;
}

void annotation_free(struct annotation *annotation) {
    if (!annotation)
        return;
    vec_free(&annotation->lines);
    vec_free(&annotation->hottest);
    vec_free(&annotation->notes);
    intern_table_free(&annotation->texts);
    arena_free(&annotation->arena);
    free(annotation);
}
