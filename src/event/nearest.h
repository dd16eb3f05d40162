#ifndef PERCH_EVENT_NEAREST_H
#define PERCH_EVENT_NEAREST_H

#include "base/vec.h"

/* "; did you mean a, b or c?" with the names nearest to `word`, or `otherwise` if none is near. For
 * the caller to free. */
char *nearest_advice(const char *word, const string_vec *names, const char *otherwise);

#endif
