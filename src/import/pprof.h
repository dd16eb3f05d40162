/* The parts of the pprof importer. */
#ifndef PERCH_IMPORT_PPROF_H
#define PERCH_IMPORT_PPROF_H

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "import/importer.h"
#include "profile/writer.h"

#include <pprof.pb-c.h>

/* "" if the index is out of range. */
static inline const char *pprof_text(const Pprof__Profile *profile, int64_t index) {
    return (uint64_t)index < profile->n_texts ? profile->texts[index] : "";
}

enum { NO_COLUMN = -1 };

/* A column of the samples' values that becomes an event. */
struct pprof_event {
    int column;
    uint64_t scale; /* from the column's unit to the event's */
    /* What bounds the evidence: a count of things, and an amount that was sampled by the period. */
    int count_column, amount_column;
};

typedef VEC(struct pprof_event) pprof_event_vec;

/* Adds the events to the recording and to `events`, the profile's default first. */
void pprof_add_events(const Pprof__Profile *profile, uint32_t flags, struct writer *writer,
                      pprof_event_vec *events);
/* How many observations lie behind the event's value in `sample`. */
uint64_t pprof_observations(const Pprof__Profile *profile, const struct pprof_event *event,
                            const Pprof__Sample *sample);

struct pprof_stacks {
    const Pprof__Profile *profile;
    struct writer *writer;
    struct allowance *allowance;
    struct map mappings, locations, functions; /* by their ids */
    struct map objects, frames;                /* the recording's ids + 1 */
    struct map demangled;                      /* by the address of a text */
    struct arena names;
    uint32_t stack_count;
    bool has_kernel;
};

struct pprof_stacks pprof_stacks_begin(const Pprof__Profile *profile, struct writer *writer,
                                       struct allowance *allowance);
/* Fills in the stack and the mode. */
bool pprof_stacks_add(struct pprof_stacks *stacks, const Pprof__Sample *from,
                      struct profile_sample *sample, struct error *error);
void pprof_stacks_free(struct pprof_stacks *stacks);

#endif
