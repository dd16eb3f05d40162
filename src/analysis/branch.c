#include "analysis/branch.h"

struct sprouting {
    const struct call_tree *tree;
    enum branch_kind kind;
    branch_vec *branches;
    struct map by_symbol;
};

static void add_tip(struct sprouting *sprouting, struct branch_tip tip) {
    const struct call_tree *tree = sprouting->tree;
    const struct call_node *node = &tree->nodes.items[tip.node];
    branch_vec *branches = sprouting->branches;
    size_t index = map_get_or_put(&sprouting->by_symbol, node->symbol, branches->count + 1) - 1;
    if (index == branches->count)
        vec_push(branches, (struct branch){sprouting->kind, node->symbol, .inlined = true});
    struct branch *branch = &branches->items[index];
    branch->inlined &= node->inlined;
    branch->recursive |= node->recursive;
    cost_add(&branch->total, sprouting->kind == BRANCH_SELF_CALLERS
                                 ? call_node_self(tree, tip.origin)
                                 : &tree->nodes.items[tip.origin].total);
    if (tip.node == tip.origin)
        cost_add(&branch->self, call_node_self(tree, tip.node));
    vec_push(&branch->tips, tip);
}

static void add_children(struct sprouting *sprouting, uint32_t parent) {
    const struct call_node *nodes = sprouting->tree->nodes.items;
    for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling)
        add_tip(sprouting, (struct branch_tip){child, child});
}

static int compare_branches(const void *left, const void *right) {
    const struct branch *a = left, *b = right;
    return a->total.weight != b->total.weight ? ORDER_OF(b->total.weight, a->total.weight)
                                              : ORDER_OF(a->symbol, b->symbol);
}

static void finish(struct sprouting *sprouting) {
    map_free(&sprouting->by_symbol);
    vec_sort(sprouting->branches, compare_branches);
}

void branches_from_roots(const struct call_tree *tree, branch_vec *branches) {
    struct sprouting sprouting = {tree, BRANCH_CALLEES, branches};
    add_children(&sprouting, 0);
    finish(&sprouting);
}

void branches_from_symbols(const struct call_tree *tree, enum branch_kind kind, const bool *wanted,
                           branch_vec *branches) {
    struct sprouting sprouting = {tree, kind, branches};
    uint32_t *on_path = xcalloc(tree->analysis->names.symbols.count, sizeof *on_path);
    u32_vec path = {0};
    size_t depth = 0;
    for (uint32_t id = 0; (id = call_tree_next(tree, id, true, &depth));) {
        const struct call_node *node = &tree->nodes.items[id];
        while (path.count && path.count >= depth)
            on_path[path.items[--path.count]]--;
        bool counts = kind == BRANCH_SELF_CALLERS ? node->self != 0 : !on_path[node->symbol];
        if (counts && (!wanted || wanted[node->symbol]))
            add_tip(&sprouting, (struct branch_tip){id, id});
        on_path[node->symbol]++;
        vec_push(&path, node->symbol);
    }
    free(on_path);
    vec_free(&path);
    finish(&sprouting);
}

void branch_expand(const struct call_tree *tree, const struct branch *branch,
                   branch_vec *branches) {
    struct sprouting sprouting = {tree, branch->kind, branches};
    vec_each (tip, &branch->tips) {
        uint32_t parent = tree->nodes.items[tip->node].parent;
        if (branch->kind == BRANCH_CALLEES)
            add_children(&sprouting, tip->node);
        else if (parent)
            add_tip(&sprouting, (struct branch_tip){parent, tip->origin});
    }
    finish(&sprouting);
}

void branches_free(branch_vec *branches) {
    vec_each (branch, branches)
        vec_free(&branch->tips);
    vec_free(branches);
}
