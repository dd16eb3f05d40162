/* Joins samples with their stacks. The kernel's half of a stack follows its sample at once. The
 * user half may come only when the thread leaves the kernel, once for all samples since it entered.
 */
#ifndef PERCH_SAMPLER_ETW_SAMPLES_H
#define PERCH_SAMPLER_ETW_SAMPLES_H

#include "sampler/etw/events.h"
#include "sampler/raw_event.h"

struct etw_sample {
    uint64_t ticks, time, pc, weight;
    uint16_t cpu;
    bool in_interrupt;
    u64_vec kernel_frames;
};

/* A zeroed one, but for the first three, has no samples waiting. */
struct etw_thread {
    uint32_t pid, tid;
    bool has_user_side;
    uint64_t ended; /* when, or 0 */
    VEC(struct etw_sample) waiting;
};

void etw_thread_add_sample(struct etw_thread *thread, struct etw_sample sample,
                           struct raw_sink *sink);
void etw_thread_add_stack(struct etw_thread *thread, const struct etw_event *stack,
                          struct raw_sink *sink);
/* Emits the samples before `time` with what they have. */
void etw_thread_give_up(struct etw_thread *thread, uint64_t time, struct raw_sink *sink);

#endif
