#include "annotate/parts.h"

#include "base/text.h"

/* How much to show of code whose end nothing tells. */
enum { UNBOUNDED_CODE_SIZE = 64 };

struct gathering {
    const struct analysis *analysis;
    bool *wanted;        /* for each frame */
    struct spot *spots;  /* likewise */
    uint32_t *last_cell; /* likewise: 1 + the index of the last cell that was charged to it */
};

static void charge(struct gathering *gathering, const cell_vec *cells, uint32_t index) {
    const struct analysis *analysis = gathering->analysis;
    const struct profile_stack *stacks = analysis->profile->stacks.items;
    const struct cell *cell = &cells->items[index];
    uint32_t end = analysis->shape.stacks[cell->stack].end;
    for (uint32_t id = end; id; id = stacks[id].callers) {
        uint32_t frame = stacks[id].frame;
        struct spot *spot = &gathering->spots[frame];
        if (!gathering->wanted[frame] || gathering->last_cell[frame] == index + 1)
            continue;
        gathering->last_cell[frame] = index + 1;
        cost_add(id == end ? &spot->self : &spot->calls, &cell->cost);
        spot->begins_instruction |= id == cell->stack && cell->state == STATE_RUNNING;
    }
}

/* Each segment of a recording has a binary under an id of its own. */
static bool is_same_code(const struct profile *profile, uint32_t a, uint32_t b) {
    const struct profile_object *first = &profile->objects.items[a];
    const struct profile_object *second = &profile->objects.items[b];
    return a == b || (first->kind == second->kind && first->kind != CODE_JIT &&
                      text_equal(first->build_id, second->build_id) &&
                      (*first->build_id || text_equal(first->path, second->path)));
}

static struct profile_function bounded_function(const struct profile *profile,
                                                const struct profile_frame *frame) {
    const struct profile_object *object = &profile->objects.items[frame->object];
    struct profile_function function =
        profile->functions.items[frame->places[frame->place_count - 1].function];
    if (frame->offset - function.start < function.size)
        return function;
    bool in_kept_code = frame->offset - object->code_start < object->code_size;
    bool whole = object->kind == CODE_JIT && in_kept_code;
    function.start = whole ? object->code_start : frame->offset;
    function.size = whole ? object->code_size : UNBOUNDED_CODE_SIZE;
    function.flags |= FUNCTION_UNNAMED;
    return function;
}

/* JIT code that was named late has its frames in several objects, of which one holds the code. */
static bool is_same_jit_code(const struct profile *profile, const struct part *part,
                             const struct profile_frame *frame) {
    struct profile_function function = bounded_function(profile, frame);
    return profile->objects.items[frame->object].kind == CODE_JIT &&
           profile->objects.items[part->object].kind == CODE_JIT &&
           part->function.start == function.start && part->function.size == function.size &&
           text_equal(part->function.name, function.name) &&
           !(profile->objects.items[frame->object].code_size &&
             profile->objects.items[part->object].code_size);
}

static void find_jit_code(const struct profile *profile, const bool *wanted, struct part *part) {
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct profile_frame *frame = &profile->frames.items[id];
        if (wanted[id] && profile->objects.items[frame->object].code_size &&
            is_same_jit_code(profile, part, frame))
            part->object = frame->object;
    }
}

static struct part *part_of(const struct analysis *analysis, uint32_t frame_id, part_vec *parts) {
    const struct profile_frame *frame = &analysis->profile->frames.items[frame_id];
    struct profile_function function = bounded_function(analysis->profile, frame);
    vec_each (part, parts)
        if (part->function.start == function.start && part->function.size == function.size &&
            (is_same_code(analysis->profile, part->object, frame->object) ||
             is_same_jit_code(analysis->profile, part, frame)))
            return part;
    uint32_t real = analysis->names.first_label.items[frame_id];
    vec_push(parts, (struct part){frame->object, function, analysis_label(analysis, real)->symbol});
    return &vec_last(parts);
}

static void add_spot(const struct analysis *analysis, uint32_t frame, struct spot spot,
                     part_vec *parts) {
    struct part *part = part_of(analysis, frame, parts);
    spot.frame = frame;
    spot.address = analysis->profile->frames.items[frame].offset;
    cost_add(&part->self, &spot.self);
    cost_add(&part->calls, &spot.calls);
    vec_push(&part->spots, spot);
}

static int by_address(const void *a, const void *b) {
    return ORDER_OF(((const struct spot *)a)->address, ((const struct spot *)b)->address);
}

static int hottest_first(const void *left, const void *right) {
    const struct part *a = left, *b = right;
    return a->self.weight != b->self.weight ? ORDER_OF(b->self.weight, a->self.weight)
                                            : ORDER_OF(a->function.start, b->function.start);
}

void parts_gather(const struct analysis *analysis, const cell_vec *cells, uint32_t symbol,
                  part_vec *parts) {
    size_t frames = analysis->profile->frames.count;
    struct gathering gathering = {analysis, xcalloc(frames + 1, sizeof(bool)),
                                  xcalloc(frames + 1, sizeof(struct spot)),
                                  xcalloc(frames + 1, sizeof(uint32_t))};
    vec_each (label, &analysis->names.labels)
        if (label->symbol == symbol && label->frame != NO_FRAME)
            gathering.wanted[label->frame] = true;
    for (uint32_t index = 0; index < cells->count; index++)
        charge(&gathering, cells, index);
    for (uint32_t frame = 0; frame < frames; frame++)
        if (gathering.last_cell[frame])
            add_spot(analysis, frame, gathering.spots[frame], parts);
    vec_each (part, parts) {
        find_jit_code(analysis->profile, gathering.wanted, part);
        vec_sort(&part->spots, by_address);
    }
    vec_sort(parts, hottest_first);
    free(gathering.wanted);
    free(gathering.spots);
    free(gathering.last_cell);
}

void parts_free(part_vec *parts) {
    vec_each (part, parts)
        vec_free(&part->spots);
    vec_free(parts);
}
