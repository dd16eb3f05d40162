/* Tells which functions of different runs are the same one, although the code was rebuilt. */
#ifndef PERCH_ANALYSIS_MATCHING_H
#define PERCH_ANALYSIS_MATCHING_H

#include "analysis/change.h"
#include "analysis/run.h"

struct matching {
    const char *programs[SIDE_COUNT]; /* the main programs, if paired in spite of their names */
    struct intern_table texts, matches;
    struct map sides_of_module; /* a bit for each side */
    struct map builds, rebuilt, has_namesakes;
};

struct match {
    uint32_t id; /* counted from 0 in order of first asking */
    const char *name, *qualifier;
};

struct matching matching_new(const run_vec sides[SIDE_COUNT]);
/* The texts last as long as the run. */
struct match matching_find(struct matching *matching, const struct run *run,
                           const struct run_function *function);
void matching_free(struct matching *matching);

#endif
