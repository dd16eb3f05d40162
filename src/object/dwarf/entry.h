/* Short ways to read debugging information entries. */
#ifndef PERCH_OBJECT_DWARF_ENTRY_H
#define PERCH_OBJECT_DWARF_ENTRY_H

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Against files that nest without end. */
enum { ENTRY_DEPTH_LIMIT = 512 };

/* 0 if the entry itself lacks it. */
static inline uint64_t entry_number(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? value : 0;
}

/* NULL if the entry itself lacks it. */
static inline const char *entry_text(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

/* For `for (bool more = entry_first(...); more; more = entry_next(...))`. */
static inline bool entry_first(Dwarf_Die *parent, Dwarf_Die *child) {
    return dwarf_child(parent, child) == 0;
}

static inline bool entry_next(Dwarf_Die *child) {
    return dwarf_siblingof(child, child) == 0;
}

#endif
