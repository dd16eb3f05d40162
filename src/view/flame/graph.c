#include "view/flame/graph.h"

#include "analysis/stack_walk.h"

/* A recursion thousands deep would put what it calls out of sight. Far from the root, a long run of
 * frames whose places are all on the stack many times already becomes one frame and the run's last.
 * Every place stays on the stack, and the leaf is kept, so no total or self cost changes. */
enum { FOLD_DEPTH = 100, FOLD_REPEATS = 8, SHORTEST_FOLD = 8 };

#define FOLD_KEY UINT64_MAX

struct step {
    uint32_t place;
    uint32_t node; /* 0 while the frame may yet be folded */
    uint32_t run;  /* the frames in a row, up to this one, that may be */
    bool inlined;
};

struct merging {
    struct flame_graph *graph;
    const struct flame_input *input;
    uint32_t *places; /* for each label, its place + 1 */
    uint32_t *leaves;
    VEC(struct step) path;
    u32_vec repeats; /* for each place, how often it is on the path */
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

static uint32_t fold_place(struct flame_graph *graph) {
    static const char name[] = "[recursion]";
    static const struct label label = {.frame = NO_FRAME, .file = ""};
    uint64_t key = FOLD_KEY;
    uint32_t id = intern_bytes(&graph->place_keys, &key, sizeof key) - 1;
    if (id == graph->places.count) {
        vec_push(&graph->places, (struct flame_place){(uint32_t)graph->functions.count, &label});
        vec_push(&graph->functions,
                 (struct flame_function){{name, name, "", "", SYMBOL_GROUP}, .is_fold = true});
    }
    return id;
}

static uint32_t node_of(struct flame_graph *graph, struct step *step) {
    if (step->node || !step->run)
        return step->node;
    uint32_t parent =
        step->run <= SHORTEST_FOLD
            ? node_of(graph, step - 1)
            : flame_graph_child(graph, (step - step->run)->node, fold_place(graph), false);
    return step->node = flame_graph_child(graph, parent, step->place, step->inlined);
}

static void enter(void *context, uint32_t id, const struct cell *cell) {
    struct merging *merging = context;
    struct flame_graph *graph = merging->graph;
    const struct label *label = analysis_label(merging->input->analysis, id);
    if (!merging->places[id])
        merging->places[id] = place_of(merging, label) + 1;
    struct step step = {merging->places[id] - 1, .inlined = label->inlined};
    if (step.place >= merging->repeats.count)
        vec_resize(&merging->repeats, graph->places.count);
    struct step *caller = &vec_last(&merging->path);
    if (merging->repeats.items[step.place]++ >= FOLD_REPEATS && merging->path.count > FOLD_DEPTH)
        step.run = caller->run + 1;
    else
        step.node = flame_graph_child(graph, node_of(graph, caller), step.place, step.inlined);
    vec_push(&merging->path, step);
}

static void leave(void *context) {
    struct merging *merging = context;
    merging->repeats.items[merging->path.items[--merging->path.count].place]--;
}

static void arrive(void *context, const struct cell *cell) {
    struct merging *merging = context;
    uint32_t leaf = node_of(merging->graph, &vec_last(&merging->path));
    struct flame_node *node = &merging->graph->nodes.items[leaf];
    merging->leaves[cell - merging->input->cells->items] = leaf;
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
    vec_push(&merging.path, (struct step){0});
    walk_stacks(input->analysis, input->cells, NULL, &visitor, &merging);
    vec_free(&merging.path);
    vec_free(&merging.repeats);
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
