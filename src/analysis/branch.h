/* Trees of callers or callees that grow only where they are looked at. A whole tree of callers can
 * be as large as the square of the stacks' depth. */
#ifndef PERCH_ANALYSIS_BRANCH_H
#define PERCH_ANALYSIS_BRANCH_H

#include "analysis/call_tree.h"

enum branch_kind {
    BRANCH_CALLEES,      /* what a function calls */
    BRANCH_CALLERS,      /* who calls it, for all the time within it */
    BRANCH_SELF_CALLERS, /* who calls it, for its own time */
};

/* A node that a branch has reached, and the one whose cost it carries. */
struct branch_tip {
    uint32_t node, origin;
};

struct branch {
    enum branch_kind kind;
    uint32_t symbol;
    bool inlined, recursive;
    struct cost total; /* of the samples that take this path */
    struct cost self;  /* of those whose leaf it is; among callers, only at the start */
    VEC(struct branch_tip) tips;
};

typedef VEC(struct branch) branch_vec;

/* Each of these adds branches to an empty vector, hottest first. */

/* The roots of all stacks, to grow towards the callees. */
void branches_from_roots(const struct call_tree *tree, branch_vec *branches);
/* A branch for each symbol for which `wanted[symbol]` is set; NULL wants all. Under recursion,
 * the outermost call counts. */
void branches_from_symbols(const struct call_tree *tree, enum branch_kind kind, const bool *wanted,
                           branch_vec *branches);
/* The next callers or callees. */
void branch_expand(const struct call_tree *tree, const struct branch *branch, branch_vec *branches);

void branches_free(branch_vec *branches);

#endif
