/* A report's table for programs: JSON and CSV. */
#ifndef PERCH_VIEW_REPORT_DATA_H
#define PERCH_VIEW_REPORT_DATA_H

#include "analysis/histogram.h"

struct table_request {
    struct sort_keys keys;
    enum row_order order;
    double percent_limit; /* rows below it, in the cost that orders them, are left out */
};

struct histogram table_build(const struct analysis *analysis, const struct selection *selection,
                             const struct table_request *request);
/* The share of a row's total that ran in the kernel; NAN if the kernel was not sampled. */
double row_system_percent(const struct row *row, const struct profile_event *event);

void write_report_json(FILE *out, const struct analysis *analysis, const selection_vec *selections,
                       const struct table_request *request);
void write_report_csv(FILE *out, const struct analysis *analysis, const selection_vec *selections,
                      const struct table_request *request);

#endif
