/* The tracer's work at each tick: whom to stop, and what to make of each stop. */
#ifndef PERCH_SAMPLER_PTRACE_STOPS_H
#define PERCH_SAMPLER_PTRACE_STOPS_H

#include "sampler/ptrace/tracee.h"
#include "sampler/watch/census.h"
#include "sampler/watch/cpu_clock.h"

#include <sched.h>

struct stops {
    struct census census;
    const struct cpu_clock *clock;
    int_vec due; /* the threads to stop at this tick */
    struct tracee_memory memory;
    cpu_set_t allowed_cpus;
    bool any_pending;
    bool command_ended; /* its end hides all other news, and is not the tracer's to take */
    bool told_refusal;
};

void stops_init(struct stops *stops, const struct cpu_clock *clock, uint64_t interval,
                struct raw_sink *sink);
/* Looks at the target, and asks its running threads to stop. */
void stops_tick(struct stops *stops);
/* Samples and releases one thread that has stopped. False if there was none. */
bool stops_collect(struct stops *stops, bool wait);
void stops_free(struct stops *stops);

#endif
