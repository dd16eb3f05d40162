/* One compile unit. Its functions are indexed once, and the calls inlined into a function once,
 * when an address first falls in them. */
#ifndef PERCH_OBJECT_DWARF_UNIT_H
#define PERCH_OBJECT_DWARF_UNIT_H

#include "object/dwarf/names.h"
#include "object/dwarf/split.h"
#include "object/locations.h"

struct debug_unit;

/* `root` is the unit's entry in the main file. Takes over `split`, which may be NULL. */
struct debug_unit *debug_unit_new(Dwarf_Die *root, struct split_unit *split,
                                  struct entry_names *names);
void debug_unit_free(struct debug_unit *unit);
/* As debug_info_locate. */
void debug_unit_locate(struct debug_unit *unit, uint64_t address, location_vec *locations);

#endif
