/* Folded stacks, as flame graph tools read them. */
#ifndef PERCH_VIEW_FOLDED_H
#define PERCH_VIEW_FOLDED_H

#include "analysis/selection.h"

enum export_weight { WEIGHT_SAMPLES, WEIGHT_PERIOD };

void write_folded(FILE *out, const struct analysis *analysis, const struct selection *selection,
                  enum export_weight weight);

#endif
