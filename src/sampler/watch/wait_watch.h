/* Real time without records of context switches. The kernel's clocks tell how long a thread was off
 * the CPU between two looks, and that time goes to the stack at which it is next found waiting. A
 * wait that outlasts a look is handed to the recorder, which times it at no further cost. */
#ifndef PERCH_SAMPLER_WATCH_WAIT_WATCH_H
#define PERCH_SAMPLER_WATCH_WAIT_WATCH_H

#include "sampler/watch/census.h"

/* `spent` is since the thread was last examined; its `turns` is 0 if it has not stirred. */
void wait_watch(struct census *census, struct watched_thread *thread, struct task_times spent,
                uint64_t now);
/* Emits a sample of CPU time and, at the same stack, the time that its thread has spent waiting
 * for a CPU: a thread is preempted at a moment as arbitrary as a timer's. */
void wait_watch_emit_sample(struct census *census, const struct raw_event *sample);

#endif
