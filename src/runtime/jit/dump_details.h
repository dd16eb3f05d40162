/* What a dump says of one piece of code besides its name. */
#ifndef PERCH_RUNTIME_JIT_DUMP_DETAILS_H
#define PERCH_RUNTIME_JIT_DUMP_DETAILS_H

#include "base/arena.h"
#include "object/binary.h"
#include "runtime/jit/jitdump.h"

struct source_line {
    const char *file; /* NULL if there is none */
    uint32_t line;
};

/* The line that an address of the piece belongs to. The file's name is put in `arena`. */
struct source_line dump_line_at(const struct jitdump *dump, const struct piece *piece,
                                uint64_t address, struct arena *arena);
/* The piece's unwind data as the .eh_frame of a binary that is linked at the piece's address, for
 * the caller to free. NULL if it has none. */
struct binary *dump_unwind_table(const struct jitdump *dump, const struct piece *piece,
                                 enum arch arch);

#endif
