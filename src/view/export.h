/* One event of a profile, in other tools' formats. */
#ifndef PERCH_VIEW_EXPORT_H
#define PERCH_VIEW_EXPORT_H

#include "analysis/selection.h"
#include "base/buffer.h"

enum export_weight { WEIGHT_SAMPLES, WEIGHT_PERIOD };

void write_folded(FILE *out, const struct analysis *analysis, const struct selection *selection,
                  enum export_weight weight);
/* A profile for each thread, unless they are merged. The selection must have DETAIL_THREAD. */
void write_speedscope(FILE *out, const struct analysis *analysis, const struct selection *selection,
                      enum export_weight weight, bool merge_threads);

/* Zeroed for a file of its own. */
struct pprof_style {
    const char *type_name; /* of the event's values */
    size_t size_limit;     /* before compression */
    bool is_cheap; /* compress lightly, and do not look for the program to put its mapping first */
};

/* Appends a gzipped profile. Samples are labelled with their threads if the selection has
 * DETAIL_THREAD. */
bool append_pprof(struct buffer *out, const struct analysis *analysis,
                  const struct selection *selection, const struct pprof_style *style,
                  struct error *error);

#endif
