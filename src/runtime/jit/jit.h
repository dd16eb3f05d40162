/* The code that any runtime makes, by the perf map and the jitdump that it writes. */
#ifndef PERCH_RUNTIME_JIT_JIT_H
#define PERCH_RUNTIME_JIT_JIT_H

#include "runtime/jit/binder.h"

/* Zeroed at first, except for `process`. It costs nothing until the process has such code. */
struct jit {
    const struct runtime_process *process;
    struct ledger *ledger;
    struct ledger *inherited; /* the parent's, until the child needs its own */
    struct binder *binder;
    uint64_t bad_lines_told, bad_records_told;
};

/* Most forks exec at once, so this too is cheap. */
void jit_inherit(struct jit *child, const struct jit *parent);
/* Makes the ledger if there is none. Only for a live process. */
struct ledger *jit_ledger(struct jit *jit);
/* False for binaries, and for what the kernel maps into every process. */
bool jit_may_hold_code(const struct runtime_mapping *mapping);
/* Whether the process has told of code at the walk's pc. */
bool jit_has_announced(struct jit *jit, const struct walk *walk);
/* Of the frames so far. */
struct frame_counts jit_count(const struct jit *jit);

/* See runtime.h. */
void jit_mapped(struct jit *jit, const struct runtime_mapping *mapping);
enum step jit_step(struct jit *jit, struct walk *walk, const struct code_range *range);
void jit_settle(struct jit *jit, bool last);
void jit_free(struct jit *jit);

#endif
