/* C++ and Rust names in full: with parameter lists, and with the hash of a legacy Rust name. */
#ifndef PERCH_OBJECT_DEMANGLE_H
#define PERCH_OBJECT_DEMANGLE_H

#include "base/arena.h"

/* The name for people, in `arena`, without a symbol version. A name that is not mangled stays as it
 * is, and so does one that would take unreasonable time or room to spell out. */
const char *demangle(struct arena *arena, const char *symbol);

#endif
