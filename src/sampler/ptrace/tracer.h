/* A thread that looks at the target at every tick, and stops those of its threads that are running.
 * A sample weighs the CPU time that its thread has used since the last. The thread does nothing
 * else, so that nobody is kept stopped while perch draws or writes. */
#ifndef PERCH_SAMPLER_PTRACE_TRACER_H
#define PERCH_SAMPLER_PTRACE_TRACER_H

#include "sampler/watch/cpu_clock.h"

/* A stop costs the program tens of microseconds. The usual rate is a prime. */
enum { TRACER_USUAL_FREQUENCY = 241, TRACER_HIGHEST_FREQUENCY = 2000 };

struct tracer;

/* It begins paused, with nothing to watch. `clock` must outlive it. */
struct tracer *tracer_new(const struct cpu_clock *clock, uint64_t interval);
/* Adds a process, or one thread of it. If it `awaits_exec`, its present program is not sampled. */
void tracer_add(struct tracer *tracer, struct task_id task, bool awaits_exec);
/* Tells of the programs that were added, and starts the thread. No more can be added then. */
bool tracer_start(struct tracer *tracer, struct error *error);
void tracer_enable(struct tracer *tracer, bool on);
/* Emits what has come in, and gives a time before which nothing more will. Call it every few
 * ticks: it also ends the wait for a thread that is slow to stop. */
uint64_t tracer_drain(struct tracer *tracer, struct raw_sink *sink);
/* Lets go of all threads. It may still be drained. */
void tracer_stop(struct tracer *tracer);
/* Accepts NULL. */
void tracer_free(struct tracer *tracer);

#endif
