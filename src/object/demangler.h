/* What each platform has to spell out symbols with; demangle.h is the way in. */
#ifndef PERCH_OBJECT_DEMANGLER_H
#define PERCH_OBJECT_DEMANGLER_H

#include "base/arena.h"

#include <stdbool.h>

/* Need not return. */
typedef void demangler_output(const char *text, size_t length, void *context);

/* These allocate nothing, and may have given output though they fail. `has_deep_stack` lifts the
 * limit on recursion. */
bool demangler_rust(const char *symbol, demangler_output *output, void *context);
bool demangler_itanium(const char *symbol, bool has_deep_stack, demangler_output *output,
                       void *context);
/* A name of Microsoft's compiler, in `arena`; or NULL. */
const char *demangler_microsoft(struct arena *arena, const char *symbol);

#endif
