#include "analysis/stack_walk.h"

#include "base/prefetch.h"

/* A stack, under a number at which all that continue it follow at once. The walk then goes through
 * memory in one direction, where the profile's own ids would make it jump. */
struct node {
    uint32_t callers, frame;
};

/* What the cells are visited in order of. The keys before KEY_NODE tell trees apart. */
enum { KEY_GROUP, KEY_ROOTS, KEY_NODE = KEY_ROOTS + ROOT_COUNT, KEY_COUNT };

struct stop {
    uint32_t keys[KEY_COUNT];
    uint32_t leaf, cell;
};

struct open_frame {
    uint32_t node;
    size_t labels_before;
};

struct walker {
    const struct analysis *analysis;
    const struct stack_visitor *visitor;
    void *context;
    struct node *nodes;
    VEC(struct open_frame) path; /* begins with the empty stack */
    size_t labels;               /* entered and not left */
    u32_vec pending;
};

/* Fills in `nodes`, and returns each stack's number. */
static uint32_t *number_depth_first(const struct profile *profile, struct node *nodes) {
    const struct profile_stack *stacks = profile->stacks.items;
    size_t count = profile->stacks.count;
    uint32_t *order = xcalloc(count, sizeof *order), *next = xcalloc(count, sizeof *next);
    for (size_t id = count; id-- > 1;)
        order[stacks[id].callers] += order[id] + 1; /* for now, its descendants */
    order[0] = 0;
    next[0] = 1;
    for (size_t id = 1; id < count; id++) {
        uint32_t later = stacks[MIN_OF(id + PREFETCH_DISTANCE, count - 1)].callers;
        PREFETCH(&order[later]);
        PREFETCH(&next[later]);
        uint32_t callers = stacks[id].callers, descendants = order[id];
        order[id] = next[callers];
        next[callers] += descendants + 1;
        next[id] = order[id] + 1;
        nodes[order[id]] = (struct node){order[callers], stacks[id].frame};
    }
    free(next);
    return order;
}

enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS };

static void sort_by_digit(const struct stop *from, struct stop *to, size_t count, int key,
                          int shift) {
    uint32_t starts[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].keys[key] >> shift) % DIGIT_VALUES + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].keys[key] >> shift) % DIGIT_VALUES]++] = from[i];
}

/* A stable radix sort, in a tenth of qsort's time. It takes `stops` over. */
static struct stop *sort_stops(struct stop *stops, size_t count) {
    uint32_t varying[KEY_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        for (int key = 0; key < KEY_COUNT; key++)
            varying[key] |= stops[i].keys[key] ^ stops[0].keys[key];
    struct stop *spare = xcalloc(count, sizeof *spare);
    for (int key = KEY_COUNT; key-- > 0;) {
        for (int shift = 0; shift < 32 && varying[key] >> shift; shift += DIGIT_BITS) {
            struct stop *sorted = spare;
            sort_by_digit(stops, sorted, count, key, shift);
            spare = stops;
            stops = sorted;
        }
    }
    free(spare);
    return stops;
}

static struct stop *plan_stops(const struct walker *walker, const cell_vec *cells,
                               const uint32_t *groups) {
    const struct analysis *analysis = walker->analysis;
    uint32_t *order = number_depth_first(analysis->profile, walker->nodes);
    struct stop *stops = xcalloc(cells->count, sizeof *stops);
    for (uint32_t i = 0; i < cells->count; i++) {
        const struct cell *cell = &cells->items[i];
        struct shaped_stack shaped = analysis->shape.stacks[cell->stack];
        stops[i] = (struct stop){
            {[KEY_GROUP] = groups ? groups[i] : 0, [KEY_NODE] = order[shaped.end]}, shaped.leaf, i};
        analysis_roots(analysis, cell->thread, cell->state, &stops[i].keys[KEY_ROOTS]);
    }
    free(order);
    return sort_stops(stops, cells->count);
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

/* Callers have lower numbers, so the higher of the two cannot be on the other's path. */
static void move_to(struct walker *walker, uint32_t node, const struct cell *cell) {
    const uint32_t *first_label = walker->analysis->names.first_label.items;
    size_t labels = walker->labels;
    while (node != vec_last(&walker->path).node) {
        if (node > vec_last(&walker->path).node) {
            vec_push(&walker->pending, node);
            PREFETCH(&first_label[walker->nodes[node].frame]);
            node = walker->nodes[node].callers;
        } else {
            labels = walker->path.items[--walker->path.count].labels_before;
        }
    }
    leave_to(walker, labels);
    while (walker->pending.count) {
        node = walker->pending.items[--walker->pending.count];
        vec_push(&walker->path, (struct open_frame){node, walker->labels});
        uint32_t frame = walker->nodes[node].frame;
        enter_shown(walker, first_label[frame], first_label[frame + 1], cell);
    }
}

/* The last frame is not kept open, as it may show less as a leaf than as a caller. */
static void visit_stop(struct walker *walker, const struct stop *stop, const struct cell *cell) {
    struct node end = walker->nodes[stop->keys[KEY_NODE]];
    move_to(walker, end.callers, cell);
    size_t callers = walker->labels;
    if (stop->keys[KEY_NODE])
        enter_shown(walker, walker->analysis->names.first_label.items[end.frame], stop->leaf, cell);
    enter(walker, stop->leaf, cell);
    walker->visitor->arrive(walker->context, cell);
    leave_to(walker, callers);
}

static void begin_tree(struct walker *walker, const struct stop *stop, const struct cell *cell) {
    leave_to(walker, 0);
    walker->path.count = 1;
    for (size_t i = 0; i < walker->analysis->settings->by.count; i++)
        enter(walker, stop->keys[KEY_ROOTS + i], cell);
}

void walk_stacks(const struct analysis *analysis, const cell_vec *cells, const uint32_t *groups,
                 const struct stack_visitor *visitor, void *context) {
    enum { STOPS_AHEAD = 4 };
    struct walker walker = {analysis, visitor, context,
                            xcalloc(analysis->profile->stacks.count, sizeof *walker.nodes)};
    struct stop *stops = plan_stops(&walker, cells, groups);
    vec_push(&walker.path, (struct open_frame){0});
    for (size_t i = 0; i < cells->count; i++) {
        const struct cell *cell = &cells->items[stops[i].cell];
        if (i == 0 || memcmp(stops[i].keys, stops[i - 1].keys, KEY_NODE * sizeof(uint32_t)) != 0)
            begin_tree(&walker, &stops[i], cell);
        const struct stop *later = &stops[MIN_OF(i + STOPS_AHEAD, cells->count - 1)];
        PREFETCH(&cells->items[later->cell]);
        uint32_t node = later->keys[KEY_NODE];
        prefetch(&walker.nodes[node - MIN_OF(node, 8U)]);
        prefetch(&walker.nodes[node]);
        visit_stop(&walker, &stops[i], cell);
    }
    leave_to(&walker, 0);
    free(walker.nodes);
    vec_free(&walker.path);
    vec_free(&walker.pending);
    free(stops);
}
