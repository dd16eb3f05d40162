/* One thread of another process: its clocks, and holding it to read its registers and stack. */
#ifndef PERCH_SAMPLER_WINDOWS_THREAD_H
#define PERCH_SAMPLER_WINDOWS_THREAD_H

#include "base/buffer.h"
#include "sampler/raw_event.h"
#include "sampler/windows/calls.h"
#include "sampler/windows/guardian.h"

#define THREAD_ACCESS \
    (THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION | SYNCHRONIZE)

struct held_thread {
    HANDLE handle, process;
    int pid, tid;
    char *name;
    uint64_t found_at, name_due;
    struct thread_account account;

    struct thread_clocks clocks;
    uint64_t times_due;
    uint64_t environment_block, stack_base, stack_end;
    DWORD suspensions; /* by others, when it was last held */
    struct registers registers;
};

/* What looks at all threads share. */
struct looker {
    struct raw_sink *sink;
    struct guardian *guardian;
    bool wall;

    struct system_calls calls;
    bool states_are_told;
    double cycle_time;
    struct buffer stack;
    uint64_t longest_hold;
};

/* For a looker whose first three fields are set. Takes a few milliseconds. */
void looker_prepare(struct looker *looker);
void looker_free(struct looker *looker);

/* Time before this does not count. */
void thread_begin(struct looker *looker, struct held_thread *thread);
/* Emits the samples that one look yields, `tick` after the round before. Gives their pc, or 0 if
 * there are none. */
uint64_t thread_look(struct looker *looker, struct held_thread *thread, uint64_t tick);

#endif
