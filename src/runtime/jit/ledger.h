/* All that one process tells of its code: its perf map and its dump, weighed against each other. */
#ifndef PERCH_RUNTIME_JIT_LEDGER_H
#define PERCH_RUNTIME_JIT_LEDGER_H

#include "runtime/jit/jitdump.h"
#include "runtime/jit/perf_map.h"
#include "runtime/runtime.h"

struct ledger {
    struct process_view view;
    struct perf_map map;
    struct jitdump *dump;  /* or NULL */
    struct ledger *parent; /* tells of the code that a forked child began with; or NULL */
    uint64_t forked_at;
    uint64_t looked_at;
    size_t references;
    bool ended; /* the process is gone, and its files were read to their ends */
};

/* What was at an address. */
struct binding {
    struct piece *piece; /* NULL if nothing is known */
    /* The same code as a dump tells of it, which may be `piece` itself; or NULL. */
    struct piece *detail;
    const struct jitdump *dump;
    bool doubtful;
};

/* `parent` may be NULL; the child keeps it alive. */
struct ledger *ledger_new(const struct runtime_process *process, struct ledger *parent);
/* Accepts NULL. */
void ledger_release(struct ledger *ledger);

/* The pid in a path that is named as dumps are; else 0. */
int ledger_dump_pid(const char *path);
/* Follows the dump that a mapping announces. */
bool ledger_open_dump(struct ledger *ledger, const struct runtime_mapping *mapping,
                      struct error *error);
/* Reads what is new. See perf_map_poll. */
void ledger_poll(struct ledger *ledger, bool reopen);

/* Does so unless it was done after `time`. */
static inline void ledger_catch_up(struct ledger *ledger, uint64_t time) {
    if (time > ledger->looked_at)
        ledger_poll(ledger, false);
}

/* Frees what is of no more use for samples after `horizon`. */
void ledger_prune(struct ledger *ledger, uint64_t horizon);

/* For the time from `first` to `last`. For an instant, `until` says how long the answer holds. */
struct binding ledger_find(struct ledger *ledger, uint64_t address, uint64_t first, uint64_t last,
                           uint64_t *until);
/* Grows with whatever is learned, at all or of one address. */
uint64_t ledger_version(const struct ledger *ledger);
uint64_t ledger_version_at(const struct ledger *ledger, uint64_t address);
/* Whether the dump has yet to tell of this time, and no map speaks for it meanwhile. */
bool ledger_awaits_dump(const struct ledger *ledger, const struct binding *binding, uint64_t time);
/* Whether nothing is known to have been put over a piece. */
bool ledger_is_current(const struct ledger *ledger, const struct piece *piece, uint64_t address);

#endif
