/* What a recording holds, and how far to trust it. */
#ifndef PERCH_VIEW_INFO_H
#define PERCH_VIEW_INFO_H

#include "analysis/selection.h"

/* The selections must have DETAIL_THREAD. */
void write_info_json(FILE *out, const struct analysis *analysis, const selection_vec *selections);
void write_info_text(FILE *out, const struct analysis *analysis, const selection_vec *selections);

#endif
