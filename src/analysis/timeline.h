#ifndef PERCH_ANALYSIS_TIMELINE_H
#define PERCH_ANALYSIS_TIMELINE_H

#include "analysis/analysis.h"

/* Like analysis_scan, but in order of time. Samples are held in memory unless they were written in
 * that order, which waits are not: a wait is written when it ends. */
void analysis_scan_in_order(const struct analysis *analysis, sample_visitor *visit, void *context);

#endif
