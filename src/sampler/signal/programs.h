/* The processes that have the agent, and their mappings. The agent lists those only when some are
 * about to go; new ones are read from /proc after the samples that may lie in them, and are dated
 * back to the first of those. */
#ifndef PERCH_SAMPLER_SIGNAL_PROGRAMS_H
#define PERCH_SAMPLER_SIGNAL_PROGRAMS_H

#include "base/cursor.h"
#include "sampler/signal/area.h"
#include "sampler/watch/census.h"

/* Zeroed, with the first three fields set. */
struct programs {
    struct raw_sink *sink;
    const struct area *area;
    struct census *census; /* is told of processes; or NULL */
    struct map by_pid;
    uint64_t swept_at;
};

/* Emits what a record says about its process and thread. */
void programs_take(struct programs *programs, const struct record *record, struct cursor bytes);
/* Notes that a stack was emitted, whose mappings must be known. */
void programs_need_code(struct programs *programs, const struct raw_event *stack);
/* Reads the mappings that are needed, and notices ends. Gives the earliest time at which a mapping
 * may still be emitted, if that is before `now`. */
uint64_t programs_catch_up(struct programs *programs, uint64_t now, bool last);
void programs_free(struct programs *programs);

#endif
