#include "analysis/stack_walk.h"

struct stop {
    uint32_t tree[1 + ROOT_COUNT]; /* the group, then the root frames */
    uint32_t order;
    const struct cell *cell;
};

struct open_frame {
    uint32_t stack;
    size_t labels_before;
};

struct walker {
    const struct analysis *analysis;
    const struct stack_visitor *visitor;
    void *context;
    VEC(struct open_frame) path;
    size_t labels; /* entered and not left */
    u32_vec pending;
};

/* Numbers the stacks so that each is followed at once by all that continue it. */
static uint32_t *depth_first_order(const struct profile *profile) {
    size_t count = profile->stacks.count;
    uint32_t *order = xcalloc(count, sizeof *order), *next = xcalloc(count, sizeof *next);
    for (size_t id = count; id-- > 1;)
        order[profile->stacks.items[id].callers] += order[id] + 1; /* for now, its descendants */
    order[0] = 0;
    next[0] = 1;
    for (size_t id = 1; id < count; id++) {
        uint32_t callers = profile->stacks.items[id].callers, descendants = order[id];
        order[id] = next[callers];
        next[callers] += descendants + 1;
        next[id] = order[id] + 1;
    }
    free(next);
    return order;
}

static int compare_stops(const void *left, const void *right) {
    const struct stop *a = left, *b = right;
    for (size_t i = 0; i < COUNT_OF(a->tree); i++)
        if (a->tree[i] != b->tree[i])
            return ORDER_OF(a->tree[i], b->tree[i]);
    return a->order != b->order ? ORDER_OF(a->order, b->order) : ORDER_OF(a->cell, b->cell);
}

static struct stop *plan_stops(const struct analysis *analysis, const cell_vec *cells,
                               const uint32_t *groups) {
    uint32_t *order = depth_first_order(analysis->profile);
    struct stop *stops = xcalloc(cells->count + 1, sizeof *stops);
    for (size_t i = 0; i < cells->count; i++) {
        const struct cell *cell = &cells->items[i];
        stops[i] = (struct stop){
            {groups ? groups[i] : 0}, order[analysis->shape.stacks[cell->stack].end], cell};
        analysis_roots(analysis, cell->thread, cell->state, stops[i].tree + 1);
    }
    free(order);
    qsort(stops, cells->count, sizeof *stops, compare_stops);
    return stops;
}

static void enter(struct walker *walker, uint32_t label, const struct cell *cell) {
    walker->visitor->enter(walker->context, label, cell);
    walker->labels++;
}

static void leave_to(struct walker *walker, size_t labels) {
    for (; walker->labels > labels; walker->labels--)
        walker->visitor->leave(walker->context);
}

static void enter_shown(struct walker *walker, uint32_t first, uint32_t end,
                        const struct cell *cell) {
    for (uint32_t label = first; label < end; label++)
        if (!walker->analysis->shape.hidden[label])
            enter(walker, label, cell);
}

static bool is_open(const struct walker *walker, uint32_t stack) {
    uint32_t depth = walker->analysis->profile->stacks.items[stack].depth;
    return depth && depth <= walker->path.count && walker->path.items[depth - 1].stack == stack;
}

static void move_to(struct walker *walker, uint32_t stack, const struct cell *cell) {
    const struct profile_stack *stacks = walker->analysis->profile->stacks.items;
    const uint32_t *first_label = walker->analysis->names.first_label.items;
    for (; stack && !is_open(walker, stack); stack = stacks[stack].callers)
        vec_push(&walker->pending, stack);
    if (stacks[stack].depth < walker->path.count) {
        walker->path.count = stacks[stack].depth;
        leave_to(walker, walker->path.items[walker->path.count].labels_before);
    }
    while (walker->pending.count) {
        stack = walker->pending.items[--walker->pending.count];
        vec_push(&walker->path, (struct open_frame){stack, walker->labels});
        uint32_t frame = stacks[stack].frame;
        enter_shown(walker, first_label[frame], first_label[frame + 1], cell);
    }
}

/* The last frame is not kept open, as it may show less as a leaf than as a caller. */
static void visit_cell(struct walker *walker, const struct cell *cell) {
    const struct analysis *analysis = walker->analysis;
    struct shaped_stack shaped = analysis->shape.stacks[cell->stack];
    const struct profile_stack *end = &analysis->profile->stacks.items[shaped.end];
    move_to(walker, end->callers, cell);
    size_t callers = walker->labels;
    if (shaped.end)
        enter_shown(walker, analysis->names.first_label.items[end->frame], shaped.leaf, cell);
    enter(walker, shaped.leaf, cell);
    walker->visitor->arrive(walker->context, cell);
    leave_to(walker, callers);
}

static void begin_tree(struct walker *walker, const struct stop *stop) {
    leave_to(walker, 0);
    walker->path.count = 0;
    for (size_t i = 0; i < walker->analysis->settings->by.count; i++)
        enter(walker, stop->tree[1 + i], stop->cell);
}

/* Stops follow the tree, so what they refer to lies all over memory. */
static void prefetch_ahead(const struct analysis *analysis, const struct stop *stop, size_t left) {
    if (left <= 3)
        return;
    __builtin_prefetch(stop[3].cell);
    __builtin_prefetch(&analysis->shape.stacks[stop[2].cell->stack]);
    __builtin_prefetch(&analysis->profile->stacks.items[stop[2].cell->stack]);
}

void walk_stacks(const struct analysis *analysis, const cell_vec *cells, const uint32_t *groups,
                 const struct stack_visitor *visitor, void *context) {
    struct stop *stops = plan_stops(analysis, cells, groups);
    struct walker walker = {analysis, visitor, context};
    for (size_t i = 0; i < cells->count; i++) {
        if (i == 0 || memcmp(stops[i].tree, stops[i - 1].tree, sizeof stops[i].tree) != 0)
            begin_tree(&walker, &stops[i]);
        prefetch_ahead(analysis, &stops[i], cells->count - i);
        visit_cell(&walker, stops[i].cell);
    }
    leave_to(&walker, 0);
    vec_free(&walker.path);
    vec_free(&walker.pending);
    free(stops);
}
