#include "sampler/windows/suspend_sampler.h"

#include "base/scatter.h"
#include "os/clock.h"
#include "sampler/windows/family.h"
#include "sampler/windows/mailbox.h"
#include "sampler/windows/pacer.h"

#include <inttypes.h>

#define UPDATE_INTERVAL (4 * MILLISECOND)
#define PAUSED_INTERVAL (50 * MILLISECOND)
/* A longer gap between rounds is the machine's sleep, or perch's own suspension. */
#define LONGEST_DELAY SECOND
#define LONGEST_REST (MILLISECOND / 2)

/* The system's timers tick every half millisecond at best. */
enum { HIGHEST_FREQUENCY = 2000, NOTABLE_ROUNDS = 200 };

struct suspend_sampler {
    struct sampler sampler;
    struct raw_sink *sink;
    uint64_t period;
    struct mailbox mailbox;
    struct pacer pacer;
    HANDLE thread;

    SRWLOCK lock; /* held for a round; guards the rest */
    struct looker looker;
    struct family family;
    bool enabled, stopping;
    uint64_t last_round, next_round, next_update;
    uint64_t job_time, thread_time; /* when sampling last began */
    uint64_t rounds, time_enabled;
    uint64_t seed;
};

static struct suspend_sampler *own(struct sampler *sampler) {
    return CONTAINER_OF(sampler, struct suspend_sampler, sampler);
}

static void look_at_threads(struct suspend_sampler *sampler, uint64_t tick) {
    vec_each (member, &sampler->family.members) {
        vec_each (thread, &member->threads) {
            uint64_t pc = account_is_due(&thread->account, (uint32_t)scatter(sampler->seed++))
                              ? thread_look(&sampler->looker, thread, tick)
                              : 0;
            if (pc)
                images_cover(&member->images, pc);
        }
    }
}

/* Rounds keep to the period's grid where they can. One that is late does not make up for those it
 * missed, and leaves threads at least as much time as it took from them. */
static void sample_round(struct suspend_sampler *sampler, uint64_t now) {
    uint64_t tick = MIN_OF(now - sampler->last_round, sampler->period + LONGEST_DELAY);
    sampler->last_round = now;
    sampler->rounds++;
    sampler->time_enabled += tick;
    sampler->looker.longest_hold = 0;
    look_at_threads(sampler, tick);
    sampler->next_round =
        MAX_OF(sampler->next_round + sampler->period,
               clock_monotonic() + MIN_OF(sampler->looker.longest_hold, LONGEST_REST));
}

/* Returns when there is next something to do. */
static uint64_t work(struct suspend_sampler *sampler) {
    uint64_t now = clock_monotonic();
    if (sampler->enabled && now + sampler->period / 4 >= sampler->next_round)
        sample_round(sampler, now);
    family_settle(&sampler->family, false);
    if (now >= sampler->next_update) {
        family_update(&sampler->family);
        sampler->next_update = now + UPDATE_INTERVAL;
    }
    mailbox_publish(&sampler->mailbox, sampler->family.watermark);
    return MIN_OF(sampler->enabled ? sampler->next_round : UINT64_MAX, now + PAUSED_INTERVAL);
}

static DWORD WINAPI run(void *argument) {
    struct suspend_sampler *sampler = argument;
    /* While this thread waits for a CPU, the one that it holds does too. */
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    for (;;) {
        AcquireSRWLockExclusive(&sampler->lock);
        uint64_t next = sampler->stopping ? 0 : work(sampler);
        ReleaseSRWLockExclusive(&sampler->lock);
        if (!next)
            return 0;
        pacer_sleep_until(&sampler->pacer, MAX_OF(next, clock_monotonic() + sampler->period / 20));
    }
}

static void begin_stretch(struct suspend_sampler *sampler) {
    family_update(&sampler->family);
    vec_each (member, &sampler->family.members)
        vec_each (thread, &member->threads)
            thread_begin(&sampler->looker, thread);
    sampler->job_time = family_job_time(&sampler->family);
    sampler->thread_time = family_thread_time(&sampler->family);
    sampler->last_round = clock_monotonic();
    sampler->next_round = sampler->last_round + sampler->period;
}

static void end_stretch(struct suspend_sampler *sampler) {
    family_settle(&sampler->family, true);
    raw_emit_tally(&sampler->mailbox.sink, 0, TALLY_TOTAL,
                   MAX_OF(family_job_time(&sampler->family) - sampler->job_time,
                          family_thread_time(&sampler->family) - sampler->thread_time));
}

static void enable(struct sampler *base, bool on) {
    struct suspend_sampler *sampler = own(base);
    AcquireSRWLockExclusive(&sampler->lock);
    if (on != sampler->enabled)
        (on ? begin_stretch : end_stretch)(sampler);
    sampler->enabled = on;
    ReleaseSRWLockExclusive(&sampler->lock);
    pacer_nudge(&sampler->pacer);
}

static uint64_t drain(struct sampler *base) {
    return mailbox_drain(&own(base)->mailbox, own(base)->sink);
}

static void end_thread(struct suspend_sampler *sampler) {
    if (!sampler->thread)
        return;
    AcquireSRWLockExclusive(&sampler->lock);
    sampler->stopping = true;
    ReleaseSRWLockExclusive(&sampler->lock);
    pacer_nudge(&sampler->pacer);
    WaitForSingleObject(sampler->thread, INFINITE);
    CloseHandle(sampler->thread);
    sampler->thread = NULL;
}

static void tell_of_slowness(const struct suspend_sampler *sampler) {
    uint64_t planned = sampler->time_enabled / sampler->period;
    if (planned < NOTABLE_ROUNDS || sampler->rounds >= planned / 2)
        return;
    raw_emit_notef(sampler->sink,
                   "the threads were looked at only %" PRIu64
                   " times a second; samples weigh more to make up for it",
                   sampler->rounds * SECOND / sampler->time_enabled);
}

static void stop(struct sampler *base) {
    enable(base, false);
    end_thread(own(base));
    drain(base);
    tell_of_slowness(own(base));
}

static void free_sampler(struct sampler *base) {
    struct suspend_sampler *sampler = own(base);
    end_thread(sampler);
    family_free(&sampler->family);
    looker_free(&sampler->looker);
    mailbox_close(&sampler->mailbox);
    pacer_close(&sampler->pacer);
    vec_free(&base->events);
    free(sampler);
}

static bool attach(struct sampler *base, int command_pid, struct error *error) {
    struct suspend_sampler *sampler = own(base);
    if (!mailbox_open(&sampler->mailbox, error))
        return false;
    base->fd = fd_of_handle(sampler->mailbox.filling);
    looker_prepare(&sampler->looker);
    if (!family_attach(&sampler->family, command_pid, error) ||
        !(sampler->looker.guardian = guardian_start(error)))
        return false;
    if (sampler->enabled)
        begin_stretch(sampler);
    if (pacer_open(&sampler->pacer))
        sampler->thread = CreateThread(NULL, 0, run, sampler, 0, NULL);
    return sampler->thread ||
           error_windows(error, GetLastError(), "cannot start the sampling thread");
}

static struct profile_event plan_event(const struct sampling_request *request,
                                       struct raw_sink *sink) {
    uint64_t frequency = request->period      ? 0
                         : request->frequency ? request->frequency
                                              : request->usual_frequency;
    uint64_t period = frequency ? SECOND / frequency : request->period;
    if (period < SECOND / HIGHEST_FREQUENCY)
        raw_emit_note(sink, "the rate is 2000 Hz, which is the most that Windows' timers allow");
    return (struct profile_event){request->wall ? "wall-clock" : "cpu-clock", UNIT_NANOSECONDS,
                                  request->wall ? EVENT_WALL : 0,
                                  MAX_OF(period, SECOND / HIGHEST_FREQUENCY),
                                  MIN_OF(frequency, HIGHEST_FREQUENCY)};
}

static struct sampler *open_sampler(const struct sampling_request *request, struct raw_sink *sink,
                                    string_vec *environment, struct error *error) {
    if (request->target->kind == TARGET_CPUS || request->target->cpus_chosen) {
        error_fill(error, 0, false,
                   "the suspend sampler follows processes, not CPUs: for -a and -C, use "
                   "--sampler etw at an administrator's prompt");
        return NULL;
    }
    struct suspend_sampler *sampler = xcalloc(1, sizeof *sampler);
    struct profile_event event = plan_event(request, sink);
    *sampler = (struct suspend_sampler){{&suspend_sampler_kind, .fd = -1},
                                        sink,
                                        event.period,
                                        .looker = {&sampler->mailbox.sink, .wall = request->wall},
                                        .family = {request->target, &sampler->looker},
                                        .enabled = !request->paused,
                                        .seed = clock_monotonic()};
    vec_push(&sampler->sampler.events, event);
    return &sampler->sampler;
}

const struct sampler_kind suspend_sampler_kind = {"suspend", open_sampler, attach,      drain,
                                                  enable,    stop,         free_sampler};
