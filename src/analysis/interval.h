/* 95% intervals for shares. docs/intervals.md gives the method. */
#ifndef PERCH_ANALYSIS_INTERVAL_H
#define PERCH_ANALYSIS_INTERVAL_H

#include "analysis/cost.h"

#define NORMAL_95 1.959963984540054

/* Percentages. */
struct share {
    double percent, low, high;
};

/* `part` must be a part of `whole`. */
struct share share_of(const struct cost *part, const struct cost *whole);
/* The distance to the farther end, for "±". */
double share_margin(struct share share);
/* How many samples of equal weight would be as good as the sampled part of `cost`. */
double effective_samples(const struct cost *cost);

#endif
