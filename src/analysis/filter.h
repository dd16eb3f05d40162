/* The filters that look at a sample's thread, CPU, state and time, not at its stack. */
#ifndef PERCH_ANALYSIS_FILTER_H
#define PERCH_ANALYSIS_FILTER_H

#include "analysis/analysis.h"

/* Sets the analysis's span and times, and which threads it keeps. */
bool filter_prepare(struct analysis *analysis, struct error *error);
/* Visits what they keep of a sample: nothing, all of it, or pieces of a wait. */
void filter_sample(const struct analysis *analysis, const struct profile_sample *sample,
                   sample_visitor *visit, void *context);

#endif
