/* What the walk must know of each place in Go code, worked out once. */
#ifndef PERCH_RUNTIME_GO_RULES_H
#define PERCH_RUNTIME_GO_RULES_H

#include "base/map.h"
#include "object/go_table.h"

enum go_role {
    GO_FOREIGN = 1, /* not Go */
    GO_ORDINARY,
    GO_ENTRY,       /* where a goroutine or a thread begins */
    GO_SWITCH,      /* may have moved to the system stack, and will come back */
    GO_SCHEDULER,   /* leaves its goroutine for good: the system stack begins anew here */
    GO_INJECTED,    /* a signal made it look as if the interrupted code had called it */
    GO_CALLBACK,    /* called from C, and moves to the goroutine's stack */
    GO_PLACEHOLDER, /* stands on a goroutine's stack while its thread is on the system stack */
    GO_UNSIZED,
};

struct go_rule {
    uint32_t frame_size;
    uint16_t role;
    bool at_start; /* of its function: a return to here was planted, not made by a call */
};

/* Zeroed but for the first member. */
struct go_rules {
    struct go_table *table;
    struct map by_offset;
};

/* `offset` is that of an instruction about to run, or of a return address. */
struct go_rule go_rules_at(struct go_rules *rules, uint64_t offset);

#endif
