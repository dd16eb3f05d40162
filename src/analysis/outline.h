/* The hot part of a tree of callers or callees, as a list of lines. */
#ifndef PERCH_ANALYSIS_OUTLINE_H
#define PERCH_ANALYSIS_OUTLINE_H

#include "analysis/branch.h"

struct outline_line {
    uint32_t symbol;
    uint32_t depth; /* 0 at the top; the lines below a line follow it */
    bool inlined, recursive;
    bool first, last; /* among its siblings */
    bool cut;         /* the depth limit hides what is below it */
    struct cost total, self;
};

typedef VEC(struct outline_line) outline;

struct outline_limits {
    double weight; /* lighter branches are left out */
    size_t depth;
};

/* Adds the lines of `tops` and of what grows from them. It takes `tops` over. */
void outline_build(const struct call_tree *tree, branch_vec tops, struct outline_limits limits,
                   outline *lines);

#endif
