/* A comparison, as text and as JSON. */
#ifndef PERCH_VIEW_DIFF_H
#define PERCH_VIEW_DIFF_H

#include "analysis/comparison.h"
#include "view/page.h"

/* The answer in one sentence, for the caller to free. */
char *diff_verdict(const struct comparison *comparison, const struct profile_event *event);
/* Without `all_rows`, it shows the significant rows and the largest of the rest. */
void print_diff(const struct page *page, const struct comparison *comparison,
                const struct profile_event *event, bool all_rows);
void write_diff_json(FILE *out, const struct comparison *comparison,
                     const struct profile_event *event);

#endif
