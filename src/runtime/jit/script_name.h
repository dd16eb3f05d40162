/* What the names that runtimes give their code say: the function, apart from its tier and place. */
#ifndef PERCH_RUNTIME_JIT_SCRIPT_NAME_H
#define PERCH_RUNTIME_JIT_SCRIPT_NAME_H

#include "base/arena.h"
#include "profile/model.h"

enum dialect { DIALECT_OTHER, DIALECT_V8, DIALECT_PYTHON };

enum dialect script_name_dialect(const char *name);
/* Fills in the names and flags, and the file and first line if the name has them; else the file is
 * "". The texts are `name` itself or in `arena`. */
struct profile_location script_name_parse(struct arena *arena, const char *name);

#endif
