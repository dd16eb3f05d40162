#include "analysis/call_tree.h"

#include "analysis/stack_walk.h"

/* What the tree needs of a label. The labels themselves are too large for the cache. */
struct call {
    uint32_t symbol : 31;
    uint32_t inlined : 1;
};

struct growth {
    struct call_tree *tree;
    unsigned flags;
    struct call *calls;        /* for each label */
    struct map later_children; /* by parent and symbol; most nodes have just a first */
    u32_vec path;
};

static uint32_t child_of(struct growth *growth, uint32_t parent, uint32_t symbol) {
    struct call_tree *tree = growth->tree;
    uint32_t first = tree->nodes.items[parent].first_child, fresh = (uint32_t)tree->nodes.count;
    if (first && tree->nodes.items[first].symbol == symbol)
        return first;
    uint32_t child = fresh;
    if (first)
        child = (uint32_t)map_get_or_put(&growth->later_children, map_pair(parent, symbol), fresh);
    if (child != fresh)
        return child;
    vec_push(&tree->nodes, (struct call_node){.symbol = symbol, .parent = parent, .inlined = true});
    if (first) {
        tree->nodes.items[fresh].next_sibling = tree->nodes.items[first].next_sibling;
        tree->nodes.items[first].next_sibling = fresh;
    } else {
        tree->nodes.items[parent].first_child = fresh;
    }
    return fresh;
}

static struct call *calls_of_labels(const struct analysis *analysis, bool by_name) {
    struct call *calls = xcalloc(analysis->names.labels.count, sizeof *calls);
    for (uint32_t id = 0; id < analysis->names.labels.count; id++) {
        const struct label *label = analysis_label(analysis, id);
        calls[id] = (struct call){by_name ? analysis_symbol(analysis, label->symbol)->namesake
                                          : label->symbol,
                                  label->inlined};
    }
    return calls;
}

static void enter(void *context, uint32_t label, const struct cell *cell) {
    struct growth *growth = context;
    struct call_tree *tree = growth->tree;
    struct call call = growth->calls[label];
    uint32_t node = vec_last(&growth->path);
    if (node && growth->flags & TREE_FOLD_RECURSION &&
        tree->nodes.items[node].symbol == call.symbol)
        tree->nodes.items[node].recursive |= !call.inlined;
    else
        node = child_of(growth, node, call.symbol);
    tree->nodes.items[node].inlined &= call.inlined;
    vec_push(&growth->path, node);
}

static void leave(void *context) {
    ((struct growth *)context)->path.count--;
}

static void arrive(void *context, const struct cell *cell) {
    struct growth *growth = context;
    struct call_tree *tree = growth->tree;
    struct call_node *node = &tree->nodes.items[vec_last(&growth->path)];
    if (!node->self) {
        node->self = (uint32_t)tree->self_costs.count;
        vec_push(&tree->self_costs, (struct cost){0});
    }
    cost_add(&tree->self_costs.items[node->self], &cell->cost);
    cost_add(&node->total, &cell->cost);
}

struct sibling {
    const char *name;
    uint32_t node;
};

typedef VEC(struct sibling) sibling_vec;

static int compare_siblings(const void *left, const void *right) {
    const struct sibling *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : ORDER_OF(a->node, b->node);
}

static void sort_children(struct call_tree *tree, struct call_node *parent, sibling_vec *siblings) {
    struct call_node *nodes = tree->nodes.items;
    if (!parent->first_child || !nodes[parent->first_child].next_sibling)
        return;
    siblings->count = 0;
    for (uint32_t child = parent->first_child; child; child = nodes[child].next_sibling)
        vec_push(siblings, (struct sibling){
                               analysis_symbol(tree->analysis, nodes[child].symbol)->name, child});
    vec_sort(siblings, compare_siblings);
    uint32_t *link = &parent->first_child;
    vec_each (sibling, siblings) {
        *link = sibling->node;
        link = &nodes[sibling->node].next_sibling;
    }
    *link = 0;
}

struct call_tree call_tree_build(const struct analysis *analysis, const cell_vec *cells,
                                 unsigned flags) {
    static const struct stack_visitor visitor = {enter, leave, arrive};
    struct call_tree tree = {analysis};
    struct growth growth = {&tree, flags, calls_of_labels(analysis, flags & TREE_BY_NAME)};
    vec_reserve(&tree.nodes, 2 * analysis->profile->stacks.count); /* free until it is used */
    vec_resize(&tree.nodes, 1);
    vec_resize(&tree.self_costs, 1);
    vec_push(&growth.path, 0);
    walk_stacks(analysis, cells, NULL, &visitor, &growth);
    free(growth.calls);
    map_free(&growth.later_children);
    vec_free(&growth.path);

    struct call_node *nodes = tree.nodes.items;
    for (size_t id = tree.nodes.count; id-- > 1;)
        cost_add(&nodes[nodes[id].parent].total, &nodes[id].total);
    sibling_vec siblings = {0};
    vec_each (node, &tree.nodes)
        sort_children(&tree, node, &siblings);
    vec_free(&siblings);
    return tree;
}

void call_tree_free(struct call_tree *tree) {
    vec_free(&tree->nodes);
    vec_free(&tree->self_costs);
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend, size_t *depth) {
    const struct call_node *nodes = tree->nodes.items;
    if (descend && nodes[node].first_child) {
        ++*depth;
        return nodes[node].first_child;
    }
    for (; node && !nodes[node].next_sibling; node = nodes[node].parent)
        --*depth;
    return nodes[node].next_sibling;
}
