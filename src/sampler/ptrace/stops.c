#include "sampler/ptrace/stops.h"

#include "os/clock.h"
#include "sampler/watch/wait_watch.h"

#include <errno.h>

#define SYSTEM_TIME_MEMORY (50 * MILLISECOND)
#define USER_TIME_MEMORY (40 * MILLISECOND)

enum { NOTABLE_REFUSALS = 25 };

struct thread_stops {
    struct watched_thread watched;
    int64_t unsampled;       /* CPU time */
    uint64_t system_sampled; /* how much of the thread's system time is accounted for */
    uint64_t turns, sleeps;
    unsigned refusals;
    bool pending, sampled;
};

static struct thread_stops *stops_of(struct watched_thread *thread) {
    return CONTAINER_OF(thread, struct thread_stops, watched);
}

/* A running thread's clock lags by up to a tick of the kernel's. One that was never sampled gets no
 * credit for that: it may be in an exec, which grants no privileges under a tracer. */
static void visit(struct census *census, struct watched_thread *thread, uint64_t used) {
    struct stops *stops = CONTAINER_OF(census, struct stops, census);
    struct thread_stops *own = stops_of(thread);
    bool runs = thread->status.state == 'R';
    int64_t interval = (int64_t)census->interval;
    own->unsampled =
        thread->fresh ? (runs && !own->pending) * interval : own->unsampled + (int64_t)used;
    if (thread->fresh)
        own->system_sampled = MAX_OF(own->system_sampled, thread->status.system_time);
    if (runs && !own->pending && own->unsampled + (own->sampled ? interval : 0) >= interval / 2)
        vec_push(&stops->due, thread->files.tid);
}

void stops_init(struct stops *stops, const struct cpu_clock *clock, uint64_t interval,
                struct raw_sink *sink) {
    const struct sampling_request *request = clock->request;
    *stops = (struct stops){{sink, interval, request->wall, request->target->inherit, true,
                             sizeof(struct thread_stops), visit, .paused = true},
                            clock};
    sched_getaffinity(0, sizeof stops->allowed_cpus, &stops->allowed_cpus);
}

/* A thread that was still waiting for a CPU after a sleep stands where it slept, not where it
 * works. Each stop counts as one sleep, too. */
static bool has_just_woken(struct watched_thread *thread, const struct raw_sample *sample) {
    struct thread_stops *own = stops_of(thread);
    own->sleeps++;
    if (sample->mode != MODE_SYSTEM || thread->times.turns == own->turns)
        return false;
    uint64_t expected = own->sleeps;
    own->sleeps = task_count_sleeps(thread->files.tid);
    return own->sleeps > expected;
}

/* Stops favour system calls, where a thread notices them soonest and is most often preempted. The
 * kernel's own figure for system time has no such bias, so samples in calls may use up no more. */
static int64_t system_time_left(struct watched_thread *thread) {
    uint64_t used = thread->status.system_time, *sampled = &stops_of(thread)->system_sampled;
    if (used > *sampled + SYSTEM_TIME_MEMORY)
        *sampled = used - SYSTEM_TIME_MEMORY;
    return (int64_t)(used - *sampled);
}

static bool weigh(const struct stops *stops, struct watched_thread *thread,
                  struct raw_sample *sample) {
    struct thread_stops *own = stops_of(thread);
    int64_t period = (int64_t)stops->clock->event.period, time = own->unsampled;
    if (sample->mode == MODE_SYSTEM) {
        time = MIN_OF(time, system_time_left(thread));
        /* User time that no stop has met for long goes unseen, and not to whatever runs later. */
        own->unsampled = MIN_OF(own->unsampled, time + (int64_t)USER_TIME_MEMORY);
    }
    int64_t weight = (time + period / 2) / period * period;
    if (weight <= 0)
        return false;
    own->unsampled -= weight;
    own->system_sampled += sample->mode == MODE_SYSTEM ? (uint64_t)weight : 0;
    own->sampled = true;
    sample->weight = (uint64_t)weight;
    return true;
}

/* Only what needs the thread to stand still. */
static bool read_sample(struct stops *stops, struct watched_thread *thread,
                        struct raw_event *event) {
    *event =
        (struct raw_event){RAW_SAMPLE, (uint32_t)thread->files.pid, (uint32_t)thread->files.tid};
    if (!census_examine(&stops->census, thread) ||
        !tracee_read(thread->files.tid, &stops->memory, &event->sample))
        return false;
    event->cpu = thread->status.cpu;
    event->time = clock_monotonic();
    return !has_just_woken(thread, &event->sample) && weigh(stops, thread, &event->sample);
}

static void take_stop(struct stops *stops, const struct tracee_stop *stop) {
    struct watched_thread *thread = map_get_pointer(&stops->census.threads, (uint64_t)stop->tid);
    struct raw_event event;
    bool sampled = thread && stops_of(thread)->pending && !stop->ended && !stops->census.paused &&
                   read_sample(stops, thread, &event);
    tracee_release(stop);
    if (thread)
        stops_of(thread)->pending = false;
    if (sampled && cpu_clock_admits(stops->clock, &event))
        wait_watch_emit_sample(&stops->census, &event);
}

bool stops_collect(struct stops *stops, bool wait) {
    struct tracee_stop stop;
    enum tracee_news news = stops->any_pending ? tracee_next(wait, &stop) : TRACEE_NONE_LEFT;
    stops->command_ended |=
        news == TRACEE_STOPPED && stop.ended && stop.tid == stops->clock->command_pid;
    stops->any_pending = news != TRACEE_NONE_LEFT && !stops->command_ended;
    if (news != TRACEE_STOPPED || stops->command_ended)
        return false;
    take_stop(stops, &stop);
    return true;
}

static void count_refusal(struct stops *stops, struct watched_thread *thread) {
    if (++stops_of(thread)->refusals < NOTABLE_REFUSALS || stops->told_refusal)
        return;
    raw_emit_notef(stops->census.sink,
                   "%s (%d) was missed: it has another tracer, or privileges that perch "
                   "lacks",
                   thread->status.name, thread->files.pid);
    stops->told_refusal = true;
}

static void interrupt(struct stops *stops, struct watched_thread *thread) {
    struct task_status status;
    if (stops_of(thread)->pending)
        return;
    census_tell_code(&stops->census, thread);
    /* It may have gone to sleep meanwhile, and then is best left alone. */
    if (!task_read_status(&thread->files, &status) || status.state != 'R')
        return;
    stops_of(thread)->turns = thread->times.turns;
    if (tracee_interrupt(thread->files.tid)) {
        stops_of(thread)->pending = stops->any_pending = true;
        stops_of(thread)->refusals = 0;
    } else if (errno == EPERM) {
        count_refusal(stops, thread);
    }
}

/* From a thread's own CPU the tracer gets its turn mostly at system calls, and would see those. */
static void avoid_busy_cpus(const struct stops *stops) {
    cpu_set_t free_cpus = stops->allowed_cpus;
    vec_each (tid, &stops->due) {
        const struct watched_thread *thread =
            map_get_pointer(&stops->census.threads, (uint64_t)*tid);
        if (thread)
            CPU_CLR((size_t)thread->status.cpu, &free_cpus);
    }
    if (CPU_COUNT(&free_cpus) && !CPU_ISSET((size_t)sched_getcpu(), &free_cpus)) {
        sched_setaffinity(0, sizeof free_cpus, &free_cpus);
        sched_setaffinity(0, sizeof stops->allowed_cpus, &stops->allowed_cpus);
    }
}

void stops_tick(struct stops *stops) {
    stops->due.count = 0;
    census_look(&stops->census);
    avoid_busy_cpus(stops);
    for (size_t i = 0; i < stops->due.count && !stops->command_ended; i++) {
        struct watched_thread *thread =
            map_get_pointer(&stops->census.threads, (uint64_t)stops->due.items[i]);
        if (thread)
            interrupt(stops, thread);
        while (stops_collect(stops, false))
            continue;
    }
}

void stops_free(struct stops *stops) {
    census_free(&stops->census);
    tracee_memory_free(&stops->memory);
    vec_free(&stops->due);
}
