/* A CPU-time timer for each thread; where the kernel has none, setitimer's one for the process. */
#include "base/scatter.h"
#include "sampler/signal/agent/agent.h"

static struct timespec to_timespec(uint64_t time) {
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

void itimer_set(bool running) {
    struct timespec period = to_timespec(running ? agent.area->period : 0);
    struct timeval value = {period.tv_sec, period.tv_nsec / (long)MICROSECOND};
    raw_call(SYS_setitimer, ITIMER_PROF, (&(struct itimerval){value, value}));
}

void itimer_yield(unsigned gap) {
    if (!agent.uses_itimer)
        return;
    itimer_set(false);
    agent.uses_itimer = false;
    if (gap)
        tell_gap(gap, NULL);
}

/* Only where it can disturb nobody: at the start, and if the program has no such timer. */
static void fall_back(const struct thread *thread) {
    struct itimerval theirs = {0};
    if (agent.uses_itimer)
        return;
    if (thread->tid != agent.pid || raw_call(SYS_getitimer, ITIMER_PROF, &theirs) != 0 ||
        timerisset(&theirs.it_value)) {
        tell_gap(GAP_NO_TIMER, NULL);
        return;
    }
    agent.uses_itimer = true;
    itimer_set(true);
}

/* A random first period gives a thread that is shorter than one its fair chance. */
static uint64_t first_period(void) {
    return 1 + scatter(read_clock(CLOCK_MONOTONIC)) % agent.area->period;
}

void timer_prepare(struct thread *thread) {
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, .sigev_value.sival_ptr = &agent};
    event._sigev_un._tid = thread->tid = (int)raw_call(SYS_gettid);
    thread->samples = 0;
    thread->user_time = thread->cpu_time = 0;
    thread->rest =
        (struct itimerspec){to_timespec(agent.area->period), to_timespec(first_period())};
    thread->has_timer =
        !agent.uses_itimer && !agent.area->timers_refused &&
        raw_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread->timer) == 0;
    if (!thread->has_timer) {
        thread->cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
        fall_back(thread);
    }
}

void timer_stop(struct thread *thread) {
    if (atomic_exchange(&thread->has_timer, false))
        raw_call(SYS_timer_delete, thread->timer);
}

void timer_hold(bool held) {
    struct thread *thread = own_thread;
    if (!thread || !thread->has_timer)
        return;
    struct itimerspec *rest = &thread->rest, none = {0};
    if (held == (rest->it_interval.tv_sec || rest->it_interval.tv_nsec))
        return;
    raw_call(SYS_timer_settime, thread->timer, 0, held ? &none : rest, held ? rest : NULL);
    if (!held) {
        *rest = none;
        return;
    }
    rest->it_interval = to_timespec(agent.area->period);
    rest->it_value.tv_nsec |= 1; /* zero would not start it */
}

bool timer_sent(const siginfo_t *info) {
    return info->si_code == SI_TIMER ? info->si_value.sival_ptr == &agent
                                     : info->si_code == SI_KERNEL && agent.uses_itimer;
}

EXPORTED int setitimer(__itimer_which_t which, const struct itimerval *value,
                       struct itimerval *old) {
    if (which == ITIMER_PROF && agent.uses_itimer && agent_is_at_home())
        itimer_yield(GAP_OWN_TIMER);
    return originals()->setitimer(which, value, old);
}

EXPORTED int getitimer(__itimer_which_t which, struct itimerval *value) {
    int result = originals()->getitimer(which, value);
    if (result == 0 && which == ITIMER_PROF && agent.uses_itimer)
        *value = (struct itimerval){0};
    return result;
}
