#include "view/flame/graph.h"

#include "analysis/stack_walk.h"

struct merging {
    struct flame_graph *graph;
    const struct flame_input *input;
    uint32_t *places; /* for each label, its place + 1 */
    uint32_t *leaves;
    u32_vec path;
};

static uint32_t function_of(struct merging *merging, const struct label *label) {
    const struct flame_input *input = merging->input;
    struct flame_graph *graph = merging->graph;
    struct symbol symbol = *analysis_symbol(input->analysis, label->symbol);
    uint32_t key = input->match ? input->match(input->match_context, &symbol) : label->symbol;
    size_t id = map_get_or_put(&graph->function_ids, key, graph->functions.count + 1) - 1;
    if (id == graph->functions.count)
        vec_push(&graph->functions, (struct flame_function){symbol, true});
    graph->functions.items[id].inlined &= label->inlined;
    return (uint32_t)id;
}

static uint32_t place_of(struct merging *merging, const struct label *label) {
    struct flame_graph *graph = merging->graph;
    uint32_t function = function_of(merging, label);
    bool has_line = graph->by_line && label->line;
    uint64_t key[] = {map_pair(function, has_line ? label->line : 0),
                      has_line ? (uintptr_t)label->file : 0};
    uint32_t id = intern_bytes(&graph->place_keys, key, sizeof key) - 1;
    if (id == graph->places.count)
        vec_push(&graph->places, (struct flame_place){function, label});
    return id;
}

uint32_t flame_graph_child(struct flame_graph *graph, uint32_t parent, uint32_t place,
                           bool inlined) {
    uint64_t id = map_get_or_put(&graph->children, map_pair(parent, place), graph->nodes.count);
    if (id == graph->nodes.count)
        vec_push(&graph->nodes, (struct flame_node){parent, place, true});
    graph->nodes.items[id].inlined &= inlined;
    return (uint32_t)id;
}

static void enter(void *context, uint32_t id, const struct cell *cell) {
    struct merging *merging = context;
    const struct label *label = analysis_label(merging->input->analysis, id);
    if (!merging->places[id])
        merging->places[id] = place_of(merging, label) + 1;
    uint32_t node = flame_graph_child(merging->graph, vec_last(&merging->path),
                                      merging->places[id] - 1, label->inlined);
    vec_push(&merging->path, node);
}

static void leave(void *context) {
    ((struct merging *)context)->path.count--;
}

static void arrive(void *context, const struct cell *cell) {
    struct merging *merging = context;
    struct flame_node *node = &merging->graph->nodes.items[vec_last(&merging->path)];
    merging->leaves[cell - merging->input->cells->items] = vec_last(&merging->path);
    node->weight += cell->cost.weight;
    node->off_cpu += cell->state == STATE_RUNNING ? 0 : cell->cost.weight;
}

uint32_t *flame_graph_add(struct flame_graph *graph, const struct flame_input *input) {
    static const struct stack_visitor visitor = {enter, leave, arrive};
    struct merging merging = {graph, input,
                              xcalloc(input->analysis->names.labels.count + 1, sizeof(uint32_t)),
                              xcalloc(input->cells->count + 1, sizeof(uint32_t))};
    if (!graph->nodes.count)
        vec_resize(&graph->nodes, 1);
    vec_push(&merging.path, 0);
    walk_stacks(input->analysis, input->cells, NULL, &visitor, &merging);
    vec_free(&merging.path);
    free(merging.places);
    return merging.leaves;
}

void flame_graph_sum(struct flame_graph *graph) {
    for (size_t id = graph->nodes.count; id-- > 1;) {
        const struct flame_node *node = &graph->nodes.items[id];
        graph->nodes.items[node->parent].weight += node->weight;
        graph->nodes.items[node->parent].off_cpu += node->off_cpu;
        graph->places.items[node->place].weight += node->weight;
    }
}

void flame_graph_free(struct flame_graph *graph) {
    vec_free(&graph->functions);
    vec_free(&graph->places);
    vec_free(&graph->nodes);
    map_free(&graph->function_ids);
    map_free(&graph->children);
    intern_table_free(&graph->place_keys);
}
