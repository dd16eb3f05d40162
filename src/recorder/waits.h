/* Real time: charges the time that a thread spends off the CPU to the stack where it left. A wait
 * is measured from switch to switch, so it is exact. Where stacks are polled, a short wait that is
 * caught stands for those that were missed, as an estimate. */
#ifndef PERCH_RECORDER_WAITS_H
#define PERCH_RECORDER_WAITS_H

#include "recorder/stacks.h"

struct waits {
    struct tasks *tasks;
    struct stacks *stacks;
    uint64_t look_interval; /* see sampler.wait_interval */
    bool keeps_stacks;      /* because segments will end during waits */
};

void waits_switch(struct waits *waits, const struct raw_event *event);
void waits_wakeup(struct waits *waits, const struct raw_event *event);
void waits_stack(struct waits *waits, const struct raw_event *event);
/* For a sample of the thread on the CPU. */
void waits_saw_running(struct waits *waits, struct thread *thread,
                       const struct profile_sample *sample);
/* Ends the wait of a thread that exits. */
void waits_end_thread(struct waits *waits, struct thread *thread, uint64_t time);

enum wait_cut {
    WAITS_LONG, /* those that have gone on for a while; they continue */
    WAITS_ALL,  /* all; they continue */
    WAITS_END,  /* all; they are over */
};

/* Writes waits that are in progress, up to `time`. */
void waits_charge(struct waits *waits, uint64_t time, enum wait_cut cut);

#endif
