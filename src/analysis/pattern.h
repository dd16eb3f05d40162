/* Extended regular expressions over names. */
#ifndef PERCH_ANALYSIS_PATTERN_H
#define PERCH_ANALYSIS_PATTERN_H

#include "base/error.h"

struct pattern;

/* The error is one of usage. */
struct pattern *pattern_new(const char *expression, struct error *error);
/* Whether it matches anywhere in `text`, or is that very text, as a pasted C++ or Go name is. */
bool pattern_matches(const struct pattern *pattern, const char *text);
/* Accepts NULL. */
void pattern_free(struct pattern *pattern);

#endif
