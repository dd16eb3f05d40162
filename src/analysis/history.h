/* The last intervals of a live view, of which the older ones weigh less. Decay scales weights and
 * leaves the evidence alone, so that intervals of confidence stay honest. An interval is forgotten
 * as a whole, which bounds memory and favours no stack. */
#ifndef PERCH_ANALYSIS_HISTORY_H
#define PERCH_ANALYSIS_HISTORY_H

#include "analysis/selection.h"

enum { HISTORY_LENGTH = 8 };

/* Zeroed but for `settings`, which must outlast it. */
struct history {
    const struct analysis_settings *settings;
    VEC(struct interval) intervals; /* oldest first */

    /* What history_sum gives; any other call ends it. */
    struct profile *profile;
    struct analysis *analysis;
    selection_vec selections; /* with all details */
    double seconds;           /* that the intervals last together */
    double per_second;        /* turns a weight into an amount for each second */
};

/* Adds a recording of the next interval, and takes `file` over. All must have the same events. */
bool history_add(struct history *history, FILE *file, struct error *error);
/* Keeps the last interval alone. */
void history_forget(struct history *history);
/* There must be an interval. */
bool history_sum(struct history *history, struct error *error);
void history_free(struct history *history);

#endif
