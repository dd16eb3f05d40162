/* POSIX extended regular expressions over bytes, for systems whose C library has none. GNU's \w,
 * \s, \b and their like are known; back-references are not. Matching takes linear time. */
#ifndef PERCH_ANALYSIS_EXPRESSION_H
#define PERCH_ANALYSIS_EXPRESSION_H

#include "base/error.h"

struct expression;

struct expression *expression_compile(const char *source, struct error *error);
/* Whether it matches anywhere in `text`. */
bool expression_matches(const struct expression *expression, const char *text);
/* Accepts NULL. */
void expression_free(struct expression *expression);

#endif
