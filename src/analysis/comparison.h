/* Two sets of runs, compared in total and by function. */
#ifndef PERCH_ANALYSIS_COMPARISON_H
#define PERCH_ANALYSIS_COMPARISON_H

#include "analysis/change.h"
#include "analysis/run.h"

struct compared_row {
    const char *name, *qualifier;
    const char *module; /* as named after the change, if it is there */
    enum symbol_kind kind;
    struct change change; /* of its self cost */
};

enum row_measure {
    ROWS_STEADIED,    /* cost, at the mean speed of the runs if the machine's varied */
    ROWS_AS_MEASURED, /* cost */
    ROWS_OF_SHARES,   /* percent of the run */
};

struct comparison {
    size_t runs[SIDE_COUNT];
    double duration[SIDE_COUNT]; /* of a run; 0 if unknown */
    bool knows_spread;
    bool of_shares; /* rows are in percent of their run */
    /* If rows are steadied: the fastest run's speed over the slowest's; else 0. */
    double speed_range;
    struct change total;
    double percent, percent_low, percent_high; /* by which the total grew; may be infinite */
    VEC(struct compared_row) rows;             /* significant ones first, then by size of change */
    const char *programs[SIDE_COUNT]; /* the main programs, if paired in spite of their names */
};

/* Each side needs a run, and all must have one unit. The texts last as long as the runs. */
struct comparison compare_runs(const run_vec sides[SIDE_COUNT], enum row_measure measure);
void comparison_free(struct comparison *comparison);

#endif
