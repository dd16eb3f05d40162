/* Waits, ranked by the path that led to them. Their leaves say little: nearly all are the same few
 * system calls. */
#ifndef PERCH_ANALYSIS_WAITS_H
#define PERCH_ANALYSIS_WAITS_H

#include "analysis/selection.h"

struct wait_path {
    u32_vec symbols; /* from the function that entered the kernel out to the root */
    struct cost cost;
    size_t threads;
    uint32_t thread; /* the one that waited longest */
};

typedef VEC(struct wait_path) wait_path_vec;

/* Adds the `limit` longest of those that weigh at least `least_weight`, and returns how many there
 * are in all. The cells must have DETAIL_THREAD. */
size_t wait_paths_rank(const struct analysis *analysis, const cell_vec *cells, size_t limit,
                       double least_weight, wait_path_vec *paths);
void wait_paths_free(wait_path_vec *paths);

#endif
