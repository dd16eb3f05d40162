/* What happens when a timer fires. */
#include "profile/model.h"
#include "sampler/signal/agent/agent.h"
#include "sampler/signal/agent/context.h"

#include <sched.h>
#include <sys/uio.h>

/* The caller's time in user mode, which the kernel advances at each tick that finds it there. */
#define CLOCK_THREAD_USER_TIME ((clockid_t)-3)
/* More user time than this beyond a period cannot pass unless the signal is blocked. */
#define LONGEST_DELAY (32 * MILLISECOND)

enum {
    SAMPLES_BETWEEN_NAMES = 8, /* threads mostly take their names as they begin */
    STACK_LIMIT = AREA_GROUP_SIZE - sizeof(struct record),
    OTHER_STACK_LIMIT = 16 * AREA_BLOCK_SIZE - sizeof(struct record),
};

/* The process-wide timer picks threads unevenly, so each is weighed by its own clock. */
static uint64_t periods_since_last(struct thread *thread, const siginfo_t *info) {
    if (info->si_code == SI_TIMER)
        return 1 + (uint64_t)info->si_overrun;
    uint64_t period = agent.area->period;
    uint64_t periods = (read_clock(CLOCK_THREAD_CPUTIME_ID) - thread->cpu_time) / period;
    thread->cpu_time += periods * period;
    return periods;
}

/* Nobody knows where a fiber's or a signal's stack ends, so the kernel does the reading. */
static void copy_other_stack(struct record *record, uintptr_t sp) {
    struct iovec to = {record + 1, OTHER_STACK_LIMIT}, from = {(void *)sp, OTHER_STACK_LIMIT};
    long size = agent.area->reading_refused
                    ? 0
                    : raw_call(SYS_process_vm_readv, record->tid, &to, 1, &from, 1, 0);
    record->size = size > 0 ? (uint32_t)size : 0;
    record->beyond = size == OTHER_STACK_LIMIT ? TRUNCATION_STACK_LIMIT : TRUNCATION_OTHER_STACK;
}

static struct record *begin_with_stack(const struct thread *thread, uintptr_t sp) {
    size_t used = thread->stack_top - sp;
    bool is_own = used <= thread->stack_size;
    size_t size = is_own ? MIN_OF(used, (size_t)STACK_LIMIT) : OTHER_STACK_LIMIT;
    struct record *record = record_begin(RECORD_SAMPLE, thread->tid, size);
    if (!record)
        return NULL;
    record->stack_start = sp;
    if (is_own) {
        copy_bytes(record + 1, (const void *)sp, size);
        record->size = (uint32_t)size;
        record->beyond = size < used ? TRUNCATION_STACK_LIMIT : TRUNCATION_BAD_FRAME;
    } else {
        copy_other_stack(record, sp);
    }
    return record;
}

static void write_sample(struct thread *thread, const ucontext_t *context, uint64_t periods,
                         bool in_system) {
    struct record *record = begin_with_stack(thread, context_sp(context));
    if (!record)
        return;
    context_read(context, &record->registers);
    record->periods = periods;
    record->in_system = in_system;
    record->cpu = sched_getcpu();
    if (thread->samples < SAMPLES_BETWEEN_NAMES || thread->samples % SAMPLES_BETWEEN_NAMES == 0)
        raw_call(SYS_prctl, PR_GET_NAME, record->name);
    thread->samples++;
    agent.samples++;
    record_commit(record);
}

void take_sample(const siginfo_t *info, const ucontext_t *context) {
    struct thread *thread = own_thread;
    if (!thread || agent.retired)
        return;
    if (agent.area->state == AREA_FINISHED) {
        timer_stop(thread);
        itimer_yield(0);
        return;
    }
    uint64_t periods = periods_since_last(thread, info), before = thread->user_time;
    thread->user_time = read_clock(CLOCK_THREAD_USER_TIME);
    uint64_t user_time = thread->user_time - before;
    if (agent.area->state != AREA_SAMPLING || !periods)
        return;
    /* Time spent with the signal blocked was not spent here. */
    uint64_t usual = agent.area->period + LONGEST_DELAY;
    if (info->si_code == SI_TIMER && user_time > usual && periods * agent.area->period > usual)
        tell_gap(GAP_BLOCKED, NULL);
    else
        write_sample(thread, context, periods, !user_time || context_follows_system_call(context));
}
