/* The frames of JIT code in a recording. A frame's id is given out at once, but what the runtime
 * tells later may change its name, so each remembers from when to when it was sampled. */
#ifndef PERCH_RUNTIME_JIT_SIGHTING_H
#define PERCH_RUNTIME_JIT_SIGHTING_H

#include "base/arena.h"
#include "runtime/jit/frame_rule.h"
#include "runtime/jit/ledger.h"

/* One frame: an address in a code object. */
struct sighting {
    struct jit_object *object;
    uint64_t address, first, last;
    struct binding binding; /* for all of that time */
    uint64_t checked;       /* ledger_version_at, when it was bound */

    /* New samples at the address are this frame's until either of these changes. */
    uint64_t until, version;
    struct frame_rule rules[2]; /* by whether the walk was interrupted here */
};

/* A code object: a piece of code, or whatever turns out to have run in some span of time. */
struct jit_object {
    struct code code;
    struct piece *piece;  /* NULL for the second kind */
    struct map sightings; /* by address */
    struct arena *texts;  /* borrowed, for names */
    struct profile_location location;
    bool sought_table;
    struct binary *table;
    struct stepper *stepper; /* by that table */
};

/* `piece` may be NULL. */
struct jit_object *jit_object_new(struct piece *piece, enum arch arch, struct arena *texts);
/* Accepts NULL. */
void jit_object_free(struct jit_object *object);
/* Takes the piece's machine code from a dump. False if it has it already, or the dump has not. */
bool jit_object_read_dump(struct jit_object *object, const struct binding *binding);
/* Takes it from the process, if that has not been done. */
void jit_object_read_memory(struct jit_object *object, struct code_finder *finder);

/* The object's frame at an address, which is bound to `binding` if it is new. */
struct sighting *sighting_at(struct jit_object *object, uint64_t address, uint64_t time,
                             const struct binding *binding);
/* Whether that changed anything. */
bool sighting_bind(struct sighting *sighting, const struct binding *binding);
/* Emits the frame, and goes to the caller. */
enum step sighting_step(struct sighting *sighting, struct walk *walk,
                        const struct code_range *range);

#endif
