#include "analysis/outline.h"

struct level {
    branch_vec branches;
    size_t next, shown;
};

static struct level level_of(branch_vec branches, double least_weight) {
    struct level level = {branches};
    while (level.shown < branches.count &&
           (double)branches.items[level.shown].total.weight >= least_weight)
        level.shown++;
    return level;
}

void outline_build(const struct call_tree *tree, branch_vec tops, struct outline_limits limits,
                   outline *lines) {
    VEC(struct level) path = {0};
    vec_push(&path, level_of(tops, limits.weight));
    while (path.count) {
        struct level *level = &vec_last(&path);
        if (level->next == level->shown) {
            branches_free(&level->branches);
            path.count--;
            continue;
        }
        struct branch *branch = &level->branches.items[level->next++];
        branch_vec children = {0};
        branch_expand(tree, branch, &children);
        vec_free(&branch->tips);
        struct level below = level_of(children, limits.weight);
        bool cut = below.shown && path.count >= limits.depth;
        vec_push(lines, (struct outline_line){
                            .symbol = branch->symbol,
                            .depth = (uint32_t)path.count - 1,
                            .inlined = branch->inlined,
                            .recursive = branch->recursive,
                            .first = level->next == 1,
                            .last = level->next == level->shown,
                            .cut = cut,
                            .total = branch->total,
                            .self = branch->self,
                        });
        below.shown = cut ? 0 : below.shown;
        vec_push(&path, below);
    }
    vec_free(&path);
}
