/* Puts source lines among the instructions, or in their place. */
#include "annotate/builder.h"

/* Lines without code that are shown between those with some. */
enum { CONTEXT_LINES = 6 };

static bool is_same_origin(const struct annotation_line *a, const struct annotation_line *b) {
    return a->file == b->file && a->function == b->function;
}

static void add_heading(struct builder *builder, const struct annotation_line *source) {
    struct annotation_line heading = *source;
    heading.kind = LINE_FILE;
    heading.text = "";
    vec_push(&builder->annotation->lines, heading);
}

static void add_costs(struct annotation_line *sum, const struct annotation_line *part) {
    cost_add(&sum->self, &part->self);
    cost_add(&sum->calls, &part->calls);
}

/* Jumps within the part. */
static void link_jumps(annotation_line_vec *lines, size_t first) {
    struct map by_address = {0};
    for (size_t i = first; i < lines->count; i++)
        if (lines->items[i].kind == LINE_INSTRUCTION)
            map_put(&by_address, lines->items[i].address, i + 1);
    for (size_t i = first; i < lines->count; i++) {
        struct annotation_line *line = &lines->items[i];
        uint64_t number = line->target_address ? map_get(&by_address, line->target_address) : 0;
        if (number) {
            line->target_line = (uint32_t)number - 1;
            lines->items[number - 1].is_target = true;
        }
    }
    map_free(&by_address);
}

struct interleaving {
    struct annotation_line shown; /* the last source line */
    size_t block;                 /* its index, while instructions still belong to it; else 0 */
};

static void begin_block(struct builder *builder, struct interleaving *state,
                        const struct annotation_line *instruction) {
    annotation_line_vec *lines = &builder->annotation->lines;
    struct annotation_line source = builder_source_line(builder, instruction, instruction->line);
    source.call_line = instruction->call_line;
    if (!is_same_origin(&state->shown, &source) || state->shown.call_line != source.call_line)
        add_heading(builder, &source);
    *state = (struct interleaving){source, lines->count};
    vec_push(lines, source);
}

/* Code that the compiler gave no line stays with the line before it, but is not charged to it. */
void lay_out_interleaved(struct builder *builder, const annotation_line_vec *instructions) {
    annotation_line_vec *lines = &builder->annotation->lines;
    size_t first = lines->count;
    struct interleaving state = {0};
    vec_each (instruction, instructions) {
        if (instruction > instructions->items &&
            instruction[-1].address + instruction[-1].size != instruction->address) {
            vec_push(lines, builder_blank_line(LINE_GAP));
            state.block = 0;
        }
        bool has_line = instruction->line && !builder->settings->no_source;
        if (has_line && (!state.block || state.shown.line != instruction->line ||
                         state.shown.call_line != instruction->call_line ||
                         !is_same_origin(&state.shown, instruction)))
            begin_block(builder, &state, instruction);
        if (has_line)
            add_costs(&lines->items[state.block], instruction);
        vec_push(lines, *instruction);
    }
    link_jumps(lines, first);
}

/* The function's own lines come first. */
static int by_origin_and_line(const void *left, const void *right) {
    const struct annotation_line *a = left, *b = right;
    int order = strcmp(a->function, b->function);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : ORDER_OF(a->line, b->line);
}

static void add_lines_between(struct builder *builder, const struct annotation_line *place,
                              uint32_t after) {
    annotation_line_vec *lines = &builder->annotation->lines;
    if (place->line - after > CONTEXT_LINES + 1) {
        vec_push(lines, builder_blank_line(LINE_GAP));
        return;
    }
    for (uint32_t number = after + 1; number < place->line; number++) {
        struct annotation_line line = builder_source_line(builder, place, number);
        if (*line.text)
            vec_push(lines, line);
    }
}

void lay_out_source(struct builder *builder, annotation_line_vec *instructions) {
    annotation_line_vec *lines = &builder->annotation->lines;
    const struct annotation_line *last = NULL;
    vec_sort(instructions, by_origin_and_line);
    vec_each (instruction, instructions) {
        if (!instruction->line)
            continue;
        bool continues = last && is_same_origin(last, instruction);
        if (!continues || last->line != instruction->line) {
            struct annotation_line line =
                builder_source_line(builder, instruction, instruction->line);
            if (continues)
                add_lines_between(builder, instruction, last->line);
            else
                add_heading(builder, &line);
            vec_push(lines, line);
        }
        add_costs(&vec_last(lines), instruction);
        last = instruction;
    }
}
