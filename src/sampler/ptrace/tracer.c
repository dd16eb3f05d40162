#include "sampler/ptrace/tracer.h"

#include "base/scatter.h"
#include "os/clock.h"
#include "sampler/ptrace/stops.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Children are followed while paused too, at leisure. */
#define PAUSED_INTERVAL (200 * MILLISECOND)
#define RELEASE_PATIENCE (200 * MILLISECOND)
#define NUDGE_SIGNAL SIGURG

enum { WALL_DELAY_TICKS = 8 };

struct tracer {
    struct raw_sink sink;
    struct stops stops; /* the thread's own */
    pthread_t thread;
    bool runs;
    _Atomic uint64_t waits_until; /* 0 unless it is waiting for a stop */
    _Atomic bool done;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool enabled, switched, stopping;
    struct raw_batch outbox;
};

static bool is_measurement(const struct raw_event *event) {
    return event->kind == RAW_SAMPLE || event->kind == RAW_WAIT_STACK || event->kind == RAW_SWITCH;
}

static void post(struct raw_sink *sink, const struct raw_event *event) {
    struct tracer *tracer = CONTAINER_OF(sink, struct tracer, sink);
    pthread_mutex_lock(&tracer->lock);
    if (tracer->enabled || !is_measurement(event))
        raw_batch_add(&tracer->outbox, event);
    pthread_mutex_unlock(&tracer->lock);
}

static void take_orders(struct tracer *tracer) {
    if (tracer->switched)
        census_pause(&tracer->stops.census, !tracer->enabled);
    tracer->switched = false;
}

/* On the grid itself, a thread that sleeps in a rhythm would fall into step with the ticks. */
static uint64_t time_of_tick(uint64_t number, uint64_t interval) {
    return number * interval + scatter(number) % (interval * 2 / 5);
}

/* Ticks lie near a grid, so that they keep no step with being switched on. */
static uint64_t next_tick(const struct tracer *tracer, bool enabled) {
    uint64_t interval = enabled ? tracer->stops.census.interval : PAUSED_INTERVAL;
    uint64_t now = clock_monotonic(), due = time_of_tick(now / interval, interval);
    return due > now ? due : time_of_tick(now / interval + 1, interval);
}

/* False when it is time to end. */
static bool wait_for_tick(struct tracer *tracer, uint64_t tick) {
    pthread_mutex_lock(&tracer->lock);
    for (bool slow = tracer->stops.census.paused; !tracer->stopping;) {
        if (slow && tracer->enabled) {
            tick = MIN_OF(tick, next_tick(tracer, true));
            slow = false;
        }
        struct timespec until = {(time_t)(tick / SECOND), (long)(tick % SECOND)};
        if (pthread_cond_timedwait(&tracer->changed, &tracer->lock, &until) != 0)
            break;
    }
    bool goes_on = !tracer->stopping;
    take_orders(tracer);
    pthread_mutex_unlock(&tracer->lock);
    return goes_on;
}

static void collect_until(struct tracer *tracer, uint64_t deadline) {
    tracer->waits_until = deadline;
    while (tracer->stops.any_pending && clock_monotonic() < deadline)
        stops_collect(&tracer->stops, true);
    tracer->waits_until = 0;
    while (stops_collect(&tracer->stops, false))
        continue;
}

/* When it ends, the kernel lets go of any thread that has still not stopped. */
static void *run(void *argument) {
    struct tracer *tracer = argument;
    sigset_t nudge;
    sigemptyset(&nudge);
    sigaddset(&nudge, NUDGE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &nudge, NULL);
    prctl(PR_SET_TIMERSLACK, 1); /* with slack, it would wake in step with the target's timers */
    for (uint64_t tick = 0; !tracer->stops.command_ended && wait_for_tick(tracer, tick);) {
        stops_tick(&tracer->stops);
        tick = next_tick(tracer, !tracer->stops.census.paused);
        collect_until(tracer, tick);
    }
    collect_until(tracer, clock_monotonic() + RELEASE_PATIENCE);
    tracer->done = true;
    return NULL;
}

static void do_nothing(int signal) {
}

/* Waiting for a stop has no time limit of its own. */
static void nudge_if_late(struct tracer *tracer) {
    uint64_t deadline = tracer->waits_until;
    if (deadline && clock_monotonic() >= deadline)
        pthread_kill(tracer->thread, NUDGE_SIGNAL);
}

struct tracer *tracer_new(const struct cpu_clock *clock, uint64_t interval) {
    struct tracer *tracer = xcalloc(1, sizeof *tracer);
    tracer->sink.take = post;
    stops_init(&tracer->stops, clock, interval, &tracer->sink);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&tracer->changed, &attributes);
    pthread_mutex_init(&tracer->lock, NULL);
    return tracer;
}

void tracer_add(struct tracer *tracer, struct task_id task, bool awaits_exec) {
    struct watched_process *process = census_add(&tracer->stops.census, task.pid, task.tid);
    struct task_files files = task_files_of(task.pid, task.pid);
    struct task_status status;
    if (awaits_exec && task_read_status(&files, &status) && status.program) {
        process->program = status.program;
        process->awaits_exec = true;
    }
    task_files_close(&files);
}

bool tracer_start(struct tracer *tracer, struct error *error) {
    census_look(&tracer->stops.census);
    sigaction(NUDGE_SIGNAL, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    int errnum = pthread_create(&tracer->thread, NULL, run, tracer);
    tracer->runs = !errnum;
    if (errnum)
        error_fill(error, errnum, false, "cannot start the tracing thread");
    return tracer->runs;
}

void tracer_enable(struct tracer *tracer, bool on) {
    pthread_mutex_lock(&tracer->lock);
    tracer->switched |= on != tracer->enabled;
    tracer->enabled = on;
    pthread_mutex_unlock(&tracer->lock);
    pthread_cond_signal(&tracer->changed);
}

uint64_t tracer_drain(struct tracer *tracer, struct raw_sink *sink) {
    uint64_t now = clock_monotonic();
    nudge_if_late(tracer);
    pthread_mutex_lock(&tracer->lock);
    struct raw_batch outbox = tracer->outbox;
    tracer->outbox = (struct raw_batch){0};
    pthread_mutex_unlock(&tracer->lock);
    raw_batch_emit(&outbox, sink);
    const struct census *census = &tracer->stops.census;
    return now - (census->wall ? WALL_DELAY_TICKS * census->interval : MILLISECOND);
}

void tracer_stop(struct tracer *tracer) {
    if (!tracer->runs)
        return;
    pthread_mutex_lock(&tracer->lock);
    tracer->stopping = true;
    pthread_mutex_unlock(&tracer->lock);
    pthread_cond_signal(&tracer->changed);
    for (; !tracer->done; usleep(200))
        nudge_if_late(tracer);
    pthread_join(tracer->thread, NULL);
    tracer->runs = false;
}

void tracer_free(struct tracer *tracer) {
    if (!tracer)
        return;
    tracer_stop(tracer);
    raw_batch_free(&tracer->outbox);
    stops_free(&tracer->stops);
    pthread_cond_destroy(&tracer->changed);
    pthread_mutex_destroy(&tracer->lock);
    free(tracer);
}
