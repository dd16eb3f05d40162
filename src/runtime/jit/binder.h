/* Gives each sampled address of a process's JIT code a frame, and keeps the frames' names true to
 * what the ledger knows.
 *
 * Samples that are sure to be in a piece of code share its object, and those in doubt share a
 * second one. Samples that a late dump has yet to explain go into an object for their epoch, so
 * that two pieces at one address can be told apart afterwards. Epochs lengthen as the dump falls
 * behind, which keeps their number to the logarithm of the wait. */
#ifndef PERCH_RUNTIME_JIT_BINDER_H
#define PERCH_RUNTIME_JIT_BINDER_H

#include "runtime/jit/ledger.h"

struct binder;

/* `host` and `ledger` must outlive it. */
struct binder *binder_new(struct runtime_host *host, struct ledger *ledger);
/* Accepts NULL. */
void binder_free(struct binder *binder);

enum step binder_step(struct binder *binder, struct walk *walk, const struct code_range *range);
/* Renames the frames of which the ledger has learned something, or with `all` looks at each. */
void binder_rebind(struct binder *binder, bool all);
/* Lets go of the code that was gone, and fully explained, before `horizon`. */
void binder_prune(struct binder *binder, uint64_t horizon);

struct frame_counts {
    size_t named, unnamed;
};

struct frame_counts binder_count(const struct binder *binder);

#endif
