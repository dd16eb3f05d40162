#include "view/flame/columns.h"

#include "view/escape.h"

#include <math.h>
#include <zlib.h>

enum { EXCESS_SCALE = 1 << 16, DEFLATE_LEVEL = 4 };

enum column {
    NODE_DEPTH,
    NODE_PLACE,
    ENTRY_TICK,
    ENTRY_NODE,
    ENTRY_TRACK,
    ENTRY_OFFSET,
    ENTRY_OBSERVATIONS,
    ENTRY_WEIGHT,
    ENTRY_EXACT,
    ENTRY_SYSTEM,
    ENTRY_EXCESS,
    COLUMN_COUNT,
};

/* New numbers, for the caller to free, by which each node is followed by all below it. */
static uint32_t *number_in_preorder(const struct flame_graph *graph) {
    size_t count = graph->nodes.count;
    uint32_t *numbers = xcalloc(count, sizeof *numbers), *below = xcalloc(count, sizeof *below);
    for (size_t id = count; id-- > 1;)
        below[graph->nodes.items[id].parent] += below[id] + 1;
    /* From here on, `below` of a numbered node counts only its numbered children's parts. */
    below[0] = 0;
    for (size_t id = 1; id < count; id++) {
        uint32_t parent = graph->nodes.items[id].parent;
        numbers[id] = numbers[parent] + 1 + below[parent];
        below[parent] += below[id] + 1;
        below[id] = 0;
    }
    free(below);
    return numbers;
}

/* A depth is given as the number of steps back up before the one step down. */
static void put_nodes(struct buffer *columns, const struct flame_graph *graph,
                      const uint32_t *numbers) {
    size_t count = graph->nodes.count;
    uint32_t *ids = xcalloc(count, sizeof *ids);
    for (uint32_t id = 0; id < count; id++)
        ids[numbers[id]] = id;
    for (size_t number = 1; number < count; number++) {
        const struct flame_node *node = &graph->nodes.items[ids[number]];
        uint64_t steps = 0;
        for (uint32_t id = ids[number - 1]; id != node->parent; id = graph->nodes.items[id].parent)
            steps++;
        buffer_append_uleb(&columns[NODE_DEPTH], steps);
        buffer_append_uleb(&columns[NODE_PLACE], (uint64_t)node->place * 2 + node->inlined);
    }
    free(ids);
}

/* A part is mostly none or all. */
static uint64_t part_code(uint64_t part, uint64_t whole) {
    return !part ? 0 : part == whole ? 1 : part + 1;
}

/* By how much the variance exceeds that of as many samples of equal weight. */
static uint64_t excess_code(const struct cost *cost) {
    double sampled = (double)cost->sampled;
    if (!cost->sampled)
        return 0;
    double ratio = cost->variance * (double)cost->observations / (sampled * sampled);
    return (uint64_t)fmin(fmax(round((ratio - 1) * EXCESS_SCALE), 0), 1e15);
}

static void put_cost(struct buffer *columns, const struct cost *cost, uint64_t period) {
    bool is_usual = cost->weight == period * cost->observations;
    buffer_append_uleb(&columns[ENTRY_OBSERVATIONS], cost->observations);
    buffer_append_uleb(&columns[ENTRY_WEIGHT], is_usual ? 0 : cost->weight + 1);
    buffer_append_uleb(&columns[ENTRY_EXACT],
                       part_code(cost->weight - cost->sampled, cost->weight));
    buffer_append_uleb(&columns[ENTRY_SYSTEM], part_code(cost->system, cost->weight));
    buffer_append_uleb(&columns[ENTRY_EXCESS], excess_code(cost));
}

static int by_tick_and_node(const void *left, const void *right) {
    const struct flame_entry *a = left, *b = right;
    if (a->tick != b->tick)
        return ORDER_OF(a->tick, b->tick);
    return a->node != b->node ? ORDER_OF(a->node, b->node) : ORDER_OF(a->track, b->track);
}

static void put_entries(struct buffer *columns, const flame_entry_vec *entries, uint64_t period) {
    uint32_t tick = 0, node = 0;
    vec_each (entry, entries) {
        buffer_append_uleb(&columns[ENTRY_TICK], entry->tick - tick);
        buffer_append_uleb(&columns[ENTRY_NODE], entry->node - (entry->tick == tick ? node : 0));
        buffer_append_uleb(&columns[ENTRY_TRACK], entry->track * STATE_COUNT + entry->state);
        buffer_append_uleb(&columns[ENTRY_OFFSET], entry->offset);
        put_cost(columns, &entry->cost, period);
        tick = entry->tick;
        node = entry->node;
    }
}

static void write_deflated(FILE *out, const struct buffer *plain) {
    uLongf size = compressBound((uLong)plain->count);
    uint8_t *packed = xmalloc(size);
    struct buffer text = {0};
    if (compress2(packed, &size, plain->items, (uLong)plain->count, DEFLATE_LEVEL) == Z_OK)
        append_base64(&text, packed, size);
    fputs(buffer_text(&text), out);
    vec_free(&text);
    free(packed);
}

void write_flame_columns(FILE *out, const struct flame_graph *graph, flame_entry_vec *entries,
                         uint64_t period) {
    struct buffer columns[COLUMN_COUNT] = {0}, all = {0};
    uint32_t *numbers = number_in_preorder(graph);
    put_nodes(columns, graph, numbers);
    vec_each (entry, entries)
        entry->node = numbers[entry->node];
    free(numbers);
    vec_sort(entries, by_tick_and_node);
    put_entries(columns, entries, period);
    buffer_append_uleb(&all, graph->nodes.count);
    buffer_append_uleb(&all, entries->count);
    for (int column = 0; column < COLUMN_COUNT; column++) {
        buffer_append(&all, columns[column].items, columns[column].count);
        vec_free(&columns[column]);
    }
    write_deflated(out, &all);
    vec_free(&all);
}
