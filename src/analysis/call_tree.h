/* All stacks merged from their roots down, by symbol. */
#ifndef PERCH_ANALYSIS_CALL_TREE_H
#define PERCH_ANALYSIS_CALL_TREE_H

#include "analysis/selection.h"

enum call_tree_flag {
    TREE_FOLD_RECURSION = 1 << 0, /* a function that calls itself directly is one node */
    TREE_BY_NAME = 1 << 1,        /* namesakes merge, whatever their modules */
};

/* Links are ids of nodes; 0 is none. */
struct call_node {
    uint32_t symbol;
    uint32_t parent; /* has a lower id */
    uint32_t first_child, next_sibling;
    uint32_t self;  /* for call_node_self */
    bool inlined;   /* in every one of its frames */
    bool recursive; /* calls of itself were folded into it */
    struct cost total;
};

struct call_tree {
    const struct analysis *analysis;
    VEC(struct call_node) nodes; /* node 0 stands above the roots, and has no symbol */
    VEC(struct cost) self_costs;
};

/* Siblings are in the order of their names. `flags` are enum call_tree_flag. */
struct call_tree call_tree_build(const struct analysis *analysis, const cell_vec *cells,
                                 unsigned flags);
void call_tree_free(struct call_tree *tree);

static inline const struct cost *call_node_self(const struct call_tree *tree, uint32_t node) {
    return &tree->self_costs.items[tree->nodes.items[node].self];
}

/* Steps through the tree, callers before callees, from node 0 until it returns 0. `depth` (0 at
 * node 0) is kept up to date. Without `descend`, it skips what lies below `node`. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend, size_t *depth);

#endif
