/* One run of stat: start, wait, read. */
#include "base/text.h"
#include "cli/command.h"
#include "cli/stat.h"
#include "os/clock.h"
#include "os/output.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#define NEVER UINT64_MAX
#define LIFE_CHECK_PERIOD (20 * MILLISECOND)

struct run {
    struct stat_session *session;
    const struct stat_settings *settings;
    struct child *child; /* or NULL */
    struct counters counters;
    uint64_t start;    /* of counting, which may lie ahead */
    uint64_t last_cut; /* the end of the last interval */
    uint64_t intervals;
    bool counting, cut_short;
};

static bool run_hook(struct stat_session *session, const char *option, const char *text,
                     struct error *error) {
    if (!text)
        return true;
    const char *const words[] = {"/bin/sh", "-c", text, NULL};
    struct child *hook = child_prepare(session->interrupts, words, NULL, error);
    bool done = hook && child_start(hook, error);
    if (done) {
        child_wait(hook);
        done = child_status(hook) == 0 ||
               error_set(error, "the %s command failed with status %d", option, child_status(hook));
    }
    child_free(hook);
    return done;
}

static bool has_support(const struct counters *counters, enum support wanted) {
    for (size_t i = 0; i < counters->events->count; i++)
        if (counters->support[i] == wanted)
            return true;
    return false;
}

static void print_first_notes(const struct run *run) {
    const struct counters *counters = &run->counters;
    if (*counters->forbidden.message)
        print_note("the counts come from getrusage, which knows few events and only their totals: "
                   "%s",
                   counters->forbidden.message);
    else if (counters->narrowed || has_support(counters, SUPPORT_FORBIDDEN))
        print_note("events within the kernel are not counted for this user; to count them: "
                   "sudo sysctl kernel.perf_event_paranoid=1");
    if (counters->unsettled)
        print_note("threads kept starting during the attach; some of those may be left out");
}

static bool prepare(struct run *run, struct error *error) {
    struct stat_session *session = run->session;
    struct target *target = &session->target;
    if (session->command &&
        !(run->child = child_prepare(session->interrupts, session->command, NULL, error)))
        return false;
    if (target->kind == TARGET_COMMAND) {
        target->pids.count = 0;
        vec_push(&target->pids, child_pid(run->child));
    }
    struct counters_request request = {.on_exec =
                                           target->kind == TARGET_COMMAND && !run->settings->delay,
                                       .per_thread = session->ledger.parting == BY_THREAD};
    if (!counters_open(&run->counters, &session->settings->choice.events, target, request, error))
        return false;
    if (!session->runs.count && !run->settings->quiet)
        print_first_notes(run);
    return true;
}

static void begin_counting(struct run *run) {
    run->start = run->last_cut = clock_monotonic();
    counters_switch(&run->counters, true);
    run->counting = true;
}

/* Scripts wait for this line, so it comes once the counters are on. */
static void announce(const struct run *run) {
    const struct stat_session *session = run->session;
    if (session->target.kind != TARGET_TASKS || run->child || session->runs.count ||
        run->settings->quiet)
        return;
    char *target = target_describe(&session->target);
    print_note("counting %s; Ctrl-C stops", target);
    free(target);
}

static bool launch(struct run *run, struct error *error) {
    struct stat_session *session = run->session;
    const char *obstacle =
        run->child && session->target.kind == TARGET_COMMAND ? child_obstacle(run->child) : NULL;
    if (obstacle)
        print_note("%s", obstacle);
    run->start = run->last_cut = clock_monotonic() + run->settings->delay;
    if (!run->settings->delay)
        begin_counting(run);
    announce(run);
    if (!run->child || child_start(run->child, error))
        return true;
    session->status = child_status(run->child);
    return false;
}

static void print_interval(struct run *run, uint64_t now) {
    const struct ledger *total = &run->session->ledger;
    struct ledger ledger = {total->events, total->parting, total->unscaled, total->unmerged};
    ledger_add(&ledger, &run->counters,
               (struct ledger_span){.since_last_read = true,
                                    .counted = run->counting,
                                    .elapsed = now - run->last_cut});
    stat_print_interval(&run->session->printer, &ledger, now - run->start);
    if (run->session->output) /* for those who follow the file; a failure shows at its close */
        output_publish(run->session->output, NULL);
    ledger_free(&ledger);
    run->last_cut = now;
    run->intervals++;
}

static bool has_intervals(const struct run *run) {
    return run->settings->interval && !*run->counters.forbidden.message;
}

/* Intervals keep to their grid, and those that perch slept through become one. */
static uint64_t next_cut(const struct run *run) {
    uint64_t interval = run->settings->interval;
    if (!has_intervals(run))
        return NEVER;
    return run->start + ((run->last_cut - run->start) / interval + 1) * interval;
}

static uint64_t time_limit(const struct run *run) {
    return run->settings->timeout ? run->start + run->settings->timeout : NEVER;
}

static void sleep_until_news(struct run *run) {
    uint64_t now = clock_monotonic();
    uint64_t until = run->counting ? MIN_OF(next_cut(run), time_limit(run)) : run->start;
    if (!run->child && run->session->target.kind == TARGET_TASKS)
        until = MIN_OF(until, now + LIFE_CHECK_PERIOD);
    uint64_t wait = until > now ? until - now : 0;
    struct timespec timeout = {(time_t)(wait / SECOND), (long)(wait % SECOND)};
    struct pollfd watched[] = {{interrupts_fd(run->session->interrupts), POLLIN},
                               {counters_fd(&run->counters), POLLIN}};
    ppoll(watched, COUNT_OF(watched), until == NEVER ? NULL : &timeout, NULL);
}

/* A command decides for itself what a signal means, so it is waited for whatever happens. */
static bool has_ended(struct run *run) {
    struct stat_session *session = run->session;
    session->interrupted |= interrupts_take(session->interrupts, run->child) != 0;
    if (run->child)
        return child_has_ended(run->child);
    return session->interrupted ||
           (session->target.kind == TARGET_TASKS && !target_is_alive(&session->target));
}

static void keep_schedule(struct run *run) {
    uint64_t now = clock_monotonic();
    if (!run->counting) {
        if (now >= run->start)
            begin_counting(run);
        return;
    }
    bool at_cut = now >= next_cut(run);
    run->cut_short =
        now >= time_limit(run) || (at_cut && run->intervals + 1 == run->settings->interval_count);
    if (at_cut && !run->cut_short) {
        counters_read(&run->counters);
        print_interval(run, now);
    }
}

static void wait_for_end(struct run *run) {
    while (!run->cut_short && !has_ended(run)) {
        sleep_until_news(run);
        counters_follow(&run->counters);
        keep_schedule(run);
    }
}

static uint64_t stop_counting(struct run *run) {
    uint64_t end = MAX_OF(clock_monotonic(), run->start);
    counters_switch(&run->counters, false);
    counters_follow(&run->counters);
    counters_read(&run->counters);
    if (has_intervals(run))
        print_interval(run, end);
    return end - run->start;
}

static void end_command(struct run *run) {
    if (run->cut_short)
        child_signal(run->child, SIGTERM);
    child_terminate(run->child, run->session->interrupts);
    int status = child_status(run->child);
    bool ended_by_perch = run->cut_short && (status == 128 + SIGTERM || status == 128 + SIGKILL);
    if (!run->session->status && !ended_by_perch)
        run->session->status = status;
}

static void finish(struct run *run) {
    struct stat_session *session = run->session;
    struct ledger_span span = {.counted = run->counting, .elapsed = stop_counting(run)};
    struct child_usage usage;
    if (run->child)
        end_command(run);
    if (session->target.kind == TARGET_COMMAND) {
        usage = child_usage(run->child);
        span.usage = &usage;
        span.usage_fits = !run->settings->delay && session->target.inherit;
    }
    if (session->interrupted && session->runs.count)
        return; /* part of a run would spoil the mean */
    ledger_add(&session->ledger, &run->counters, span);
    vec_push(&session->runs, span.elapsed);
    session->latecomers += run->counters.latecomers;
}

bool stat_run(struct stat_session *session, struct error *error) {
    struct run run = {.session = session, .settings = session->settings};
    if (!run_hook(session, "--pre", run.settings->before, error))
        return false;
    if (run.settings->sync)
        sync();
    bool started = prepare(&run, error) && launch(&run, error);
    if (started) {
        wait_for_end(&run);
        finish(&run);
    }
    counters_close(&run.counters);
    child_free(run.child);
    return started && run_hook(session, "--post", run.settings->after, error);
}
