/* How fast the machine was in each run. A busy machine slows all functions alike, which can hide a
 * large change in one of them; the typical function tells by how much. */
#ifndef PERCH_ANALYSIS_SPEED_H
#define PERCH_ANALYSIS_SPEED_H

#include "analysis/change.h"

/* The cost of each function in each run; the runs before the change come first. */
struct cost_matrix {
    const double *costs; /* run by run */
    size_t runs[SIDE_COUNT], functions;
    double grain; /* the weight of one sample */
};

/* Sets what each run's costs must be multiplied by to be at the mean speed. False, and nothing is
 * set, if speed hardly varied, if too few functions show it, or if it differs between the sides,
 * since the change may then be the cause. */
bool speed_corrections(const struct cost_matrix *matrix, double *factors);

#endif
