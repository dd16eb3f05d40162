/* The full names of functions in DWARF. */
#ifndef PERCH_OBJECT_DWARF_NAMES_H
#define PERCH_OBJECT_DWARF_NAMES_H

#include "base/arena.h"
#include "object/dwarf/sections.h"

/* Zeroed but for the first member. */
struct entry_names {
    struct debug_sections *sections;
    struct map names, children; /* by the address of an entry */
    struct arena arena;
};

/* The name of a function or of an inlined call's callee, which lasts as long as `names`; NULL if it
 * has none. `scoped` says that the language has namespaces and classes. */
const char *entry_names_get(struct entry_names *names, Dwarf_Die *function, bool scoped);
void entry_names_free(struct entry_names *names);

#endif
