/* The table that Go's runtime keeps of its own functions, and that stripping therefore leaves:
 * names, lines, inlined calls and frame sizes. Go 1.18 and later. */
#ifndef PERCH_OBJECT_GO_TABLE_H
#define PERCH_OBJECT_GO_TABLE_H

#include "base/cursor.h"
#include "object/binary.h"
#include "object/locations.h"

/* The offset of a frame that stands for those which are known to be on another stack. */
#define GO_GAP_OFFSET (UINT64_MAX - 1)
#define GO_GAP_NAME "[missing frames]"

struct go_table;

enum go_function_flag {
    GO_TOP_FRAME = 1 << 0, /* nothing calls it */
    GO_WRITES_SP = 1 << 1, /* it may switch stacks */
};

struct go_function {
    const char *name; /* lasts as long as the table */
    uint64_t start, end;
    unsigned flags;
    struct cursor record;
};

/* NULL if there is none that is understood, which is quickly seen. `binary` must outlive it. */
struct go_table *go_table_load(const struct binary *binary);
/* Accepts NULL. */
void go_table_free(struct go_table *table);

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);
/* How far sp is, at `address`, below where it was when the function was entered. */
bool go_table_frame_size(const struct go_table *table, const struct go_function *function,
                         uint64_t address, uint32_t *size);
/* Adds the inlined functions at `address`, innermost first, and then `function`. Reads the binary.
 */
void go_table_locate(const struct go_table *table, const struct go_function *function,
                     uint64_t address, location_vec *locations);

#endif
