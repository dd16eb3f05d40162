/* The one event of the samplers that do without perf events: CPU time, in periods. */
#ifndef PERCH_SAMPLER_WATCH_CPU_CLOCK_H
#define PERCH_SAMPLER_WATCH_CPU_CLOCK_H

#include "sampler/sampler.h"

struct cpu_clock {
    const struct sampling_request *request;
    struct profile_event event;
    int command_pid;
    uint64_t reaped_before; /* the CPU time of perch's earlier children */
    uint64_t used_at_start;
    uint64_t time_used; /* by the target while the clock ran, as far as that is known */
    bool running;
};

/* Fails if the request needs perf events. Without -F or -c the rate is at most `usual_limit`; it is
 * never above `limit`. */
bool cpu_clock_plan(struct cpu_clock *clock, const struct sampling_request *request,
                    uint64_t usual_limit, uint64_t limit, struct error *error);
/* Whether the request wants a sample of this mode and CPU. */
bool cpu_clock_admits(const struct cpu_clock *clock, const struct raw_event *sample);
/* When it is switched off, emits the pause and the CPU time that the target really used meanwhile.
 * False if it was in that state already. */
bool cpu_clock_switch(struct cpu_clock *clock, bool on, struct raw_sink *sink);

#endif
