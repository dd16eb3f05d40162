/* The stacks of one or more analyses, merged from their roots by place in the source. */
#ifndef PERCH_VIEW_FLAME_GRAPH_H
#define PERCH_VIEW_FLAME_GRAPH_H

#include "analysis/selection.h"

struct flame_function {
    struct symbol symbol;
    bool inlined; /* in every one of its frames */
    bool is_fold; /* it is no function, but stands for many frames of recursion */
};

struct flame_place {
    uint32_t function;
    const struct label *label; /* the first that it stands for */
    uint64_t weight;           /* of its nodes; recursion counts more than once */
};

struct flame_node {
    uint32_t parent; /* has a lower id */
    uint32_t place;
    bool inlined; /* in every one of its frames */
    uint64_t weight, off_cpu;
};

/* Begins zeroed but for the first member. */
struct flame_graph {
    bool by_line; /* else a place is a whole function */
    VEC(struct flame_function) functions;
    VEC(struct flame_place) places;
    VEC(struct flame_node) nodes; /* node 0 stands above the roots, and has no place */

    struct map function_ids, children;
    struct intern_table place_keys;
};

/* Gives equal numbers to symbols that are one function, and may change how `symbol` is shown. */
typedef uint32_t symbol_matcher(void *context, struct symbol *symbol);

struct flame_input {
    const struct analysis *analysis; /* must outlast the graph */
    const cell_vec *cells;
    symbol_matcher *match; /* NULL if the graph has just this input */
    void *match_context;
};

/* Adds the cells' stacks, and returns the node where each ends, for the caller to free. Weights are
 * the nodes' own until flame_graph_sum. */
uint32_t *flame_graph_add(struct flame_graph *graph, const struct flame_input *input);
/* The child of `parent` at `place`, made if need be. */
uint32_t flame_graph_child(struct flame_graph *graph, uint32_t parent, uint32_t place,
                           bool inlined);
/* Adds to each node's weights those of all below it. */
void flame_graph_sum(struct flame_graph *graph);
void flame_graph_free(struct flame_graph *graph);

#endif
