/* The sentences above a view, which say what was measured and how far to trust it. They are not
 * yet made printable. */
#ifndef PERCH_VIEW_HEADER_H
#define PERCH_VIEW_HEADER_H

#include "analysis/histogram.h"

/* "3,988 samples of cpu-clock at 997 Hz, 4.00 s of CPU. 99.9% of stacks whole, none lost." The
 * caller frees it. */
char *header_headline(const struct selection *selection);
/* Adds a sentence for each thing that bends this event's figures, and for what the filters kept. */
void header_caveats(const struct analysis *analysis, const struct selection *selection,
                    string_vec *sentences);
/* Adds the recording's damage, and its notes. */
void header_notes(const struct profile *profile, string_vec *sentences);
/* Adds both, with all that they say of unseen CPU time as one line. */
void header_caveats_and_notes(const struct analysis *analysis, const struct selection *selection,
                              string_vec *sentences);
/* Adds what would make a better recording: symbols, if much is unnamed, and more samples, if there
 * are too few to rank the rows of `table` (may be NULL), which must be in order of self cost. */
void header_advice(const struct analysis *analysis, const struct selection *selection,
                   const struct histogram *table, string_vec *sentences);

/* Whether the amount of the event says more than the number of samples does. */
bool weight_differs_from_samples(const struct selection *selection);

#endif
