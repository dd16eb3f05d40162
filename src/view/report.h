/* A report: a table or a tree for each event, as text, JSON or CSV. */
#ifndef PERCH_VIEW_REPORT_H
#define PERCH_VIEW_REPORT_H

#include "analysis/histogram.h"
#include "analysis/outline.h"
#include "view/page.h"

enum tree_direction { TREE_NONE, TREE_CALLEES, TREE_CALLERS };

enum { DEFAULT_LIMIT = -1 };

struct report_request {
    struct sort_keys keys;
    enum row_order order;
    /* Rows and branches below it, in the cost that orders them, are left out. With DEFAULT_LIMIT,
     * text leaves out what is small among the kept samples, and the other formats keep all rows. */
    double percent_limit;
    size_t row_limit; /* for text; 0 for none */

    enum tree_direction tree;
    const bool *tree_symbols; /* where the tree starts, if not at the roots or at every leaf */
    size_t tree_depth;        /* 0 for the default */

    /* For text. */
    bool no_header, no_table, no_totals, show_samples;

    text_vec source_folders; /* for the browser's annotations */
};

/* Text leaves out what has less of the kept samples, unless a limit is asked for. */
#define SMALLEST_SELF_PERCENT 0.1
#define SMALLEST_TOTAL_PERCENT 1.0
#define SMALLEST_BRANCH_PERCENT 0.5

#define DEFAULT_REPORT ((struct report_request){DEFAULT_SORT_KEYS, .percent_limit = DEFAULT_LIMIT})

/* The enum detail that the selections need. */
unsigned report_details(const struct report_request *request, const struct profile *profile);
/* The rows, in order and down to a limit that was asked for. */
struct histogram report_table(const struct analysis *analysis, const struct selection *selection,
                              const struct report_request *request);
/* The weight below which to leave things out: by the request's limit, else `percent` of `shown`. */
double report_least_weight(const struct report_request *request, const struct selection *selection,
                           double percent, const struct cost *shown);
outline report_outline(const struct analysis *analysis, const struct selection *selection,
                       const struct report_request *request);
/* The share of `cost` that ran in the kernel; NAN if the kernel was not sampled. */
double system_percent(const struct cost *cost, const struct profile_event *event);

void print_report(const struct page *page, const struct analysis *analysis,
                  const selection_vec *selections, const struct report_request *request);
void write_report_json(FILE *out, const struct analysis *analysis, const selection_vec *selections,
                       const struct report_request *request);
void write_report_csv(FILE *out, const struct analysis *analysis, const selection_vec *selections,
                      const struct report_request *request);

/* The parts of a report's text. */
void print_table(const struct page *page, const struct histogram *table,
                 const struct selection *selection, const struct report_request *request);
void print_tree(const struct page *page, const struct analysis *analysis,
                const struct selection *selection, const struct report_request *request);
void print_waits(const struct page *page, const struct analysis *analysis,
                 const struct selection *selection, const struct report_request *request);

#endif
