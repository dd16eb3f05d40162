/* Split DWARF: the binary keeps a skeleton of each unit, and the rest lies in a .dwo file or in one
 * .dwp package for all. */
#ifndef PERCH_OBJECT_DWARF_SPLIT_H
#define PERCH_OBJECT_DWARF_SPLIT_H

#include "object/dwarf/sections.h"

/* Zeroed but for the first two members. */
struct split_files {
    const struct binary *binary;
    const struct debug_sections *main;
    bool package_sought;
    struct debug_sections package;
};

struct split_unit {
    struct debug_sections sections; /* of a .dwo file */
    struct debug_reader reader;
    Dwarf_Die root;
    unsigned version;
    uint64_t base_address;
    struct cursor range_lists;
};

/* NULL unless a unit with the skeleton's id is found. */
struct split_unit *split_unit_open(struct split_files *files, Dwarf_Die *skeleton,
                                   struct error *error);
/* Accepts NULL. */
void split_unit_free(struct split_unit *unit);
/* dwarf_ranges, for an entry of the unit. */
ptrdiff_t split_unit_ranges(const struct split_unit *unit, Dwarf_Die *entry, ptrdiff_t offset,
                            Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);
/* After their units. */
void split_files_free(struct split_files *files);

#endif
