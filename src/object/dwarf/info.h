/* Lines and inlined functions from the DWARF of one binary. For one thread at a time. */
#ifndef PERCH_OBJECT_DWARF_INFO_H
#define PERCH_OBJECT_DWARF_INFO_H

#include "object/debug_server.h"
#include "object/dwarf/unit.h"

struct debug_info;

/* `file` holds the DWARF of `binary`, and may be the same; both must outlive it. `server` may be
 * NULL. Gives NULL if there is none to use. Here and below, trouble that the user should hear of
 * goes in `warning`, which is otherwise left alone. */
struct debug_info *debug_info_open(const struct binary *binary, const struct binary *file,
                                   struct debug_server *server, struct error *warning);
/* Accepts NULL. */
void debug_info_free(struct debug_info *info);
/* Adds the locations at `address`, innermost first; none if nothing is known. The last is the real
 * function, whose name may be NULL. The strings last as long as `info`. */
void debug_info_locate(struct debug_info *info, uint64_t address, location_vec *locations,
                       struct error *warning);

#endif
