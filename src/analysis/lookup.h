/* Finds what a user means by a function's name, and by "the program". */
#ifndef PERCH_ANALYSIS_LOOKUP_H
#define PERCH_ANALYSIS_LOOKUP_H

#include "analysis/selection.h"

/* A flag for each symbol, for the caller to free. They are those of exactly this short or full
 * name; failing that, of this name within a class or package; failing that, those that it matches
 * as a regular expression. The error, if there are none, suggests the nearest name. */
bool *lookup_symbols(const struct analysis *analysis, const char *word, struct error *error);

/* The module, other than a library, with the largest total; NULL if there is none. */
const char *main_program(const struct analysis *analysis, const cell_vec *cells);

#endif
