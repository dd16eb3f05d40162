#include "recorder/session.h"

#include "base/scatter.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/host.h"
#include "os/priority.h"
#include "os/wakeup.h"
#include "recorder/map_watch.h"
#include "recorder/pipeline.h"
#include "runtime/runtime.h"

/* Files must be opened while their processes are still there, so not much less often than this. */
#define DRAIN_INTERVAL (50 * MILLISECOND)
#define IDLE_PUBLISH_INTERVAL (200 * MILLISECOND)
#define BUSY_PUBLISH_INTERVAL (10 * MILLISECOND)
/* Between small batches the caches go cold, which at a low rate is most of the cost. */
#define THRIFTY_DRAIN_INTERVAL (225 * MILLISECOND)
#define THRIFTY_PUBLISH_INTERVAL (850 * MILLISECOND)
#define THRIFTY_BATCH (2 * MIB)
/* While a runtime is being read, and at first, when a short-lived one may be about to start. */
#define HASTY_INTERVAL (4 * MILLISECOND)
#define HASTY_START (100 * MILLISECOND)
#define SLOW_NAMING (3 * SECOND)

struct session {
    struct session_options options;
    struct interrupts *interrupts;
    struct arena texts;
    VEC(struct profile_property) properties;
    string_vec environment;
    struct runtime_hints *hints;
    struct raw_queue *queue;
    struct map_watch maps;
    uint64_t published_watermark;
    struct sampler *sampler;
    struct child *child;
    struct recorder *recorder;
    struct pipeline *pipeline;
    uint64_t watermark, published_at, next_drain, next_life_check, hasty_until;
    bool had_news; /* at the last drain; some of it may have been after the watermark */
    bool finished;
};

static const char *command_line(struct session *session) {
    const struct sampling_request *request = &session->options.request;
    struct buffer line = {0};
    if (request->target->kind == TARGET_COMMAND) {
        for (const char *const *word = request->command; *word; word++)
            buffer_printf(&line, "%s%s", line.count ? " " : "", *word);
    } else {
        char *description = target_describe(request->target);
        buffer_append_text(&line, description);
        free(description);
    }
    const char *kept = arena_strdup(&session->texts, buffer_text(&line));
    vec_free(&line);
    return kept;
}

static void describe(struct session *session) {
    struct host_facts host = host_facts();
    const struct profile_property properties[] = {
        {PROPERTY_SAMPLER, session->sampler->kind->name},
        {PROPERTY_COMMAND, command_line(session)},
        {PROPERTY_HOST, arena_strdup(&session->texts, host.name)},
        {PROPERTY_SYSTEM, arena_strdup(&session->texts, host.system)},
        {PROPERTY_ARCH, arch_name(ARCH_HOST)},
        {PROPERTY_CPUS, arena_printf(&session->texts, "%d", host.cpu_count)},
        {PROPERTY_VERSION, PERCH_VERSION},
    };
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        vec_push(&session->properties, properties[i]);
}

static bool start_recorder(struct session *session, uint64_t start, struct error *error) {
    const struct session_options *options = &session->options;
    describe(session);
    struct recorder_options recording = {
        .events = session->sampler->events.items,
        .event_count = session->sampler->events.count,
        .properties = session->properties.items,
        .property_count = session->properties.count,
        .live = true,
        .kallsyms = "/proc/kallsyms",
        .lines = options->lines,
        .rotates = options->rotates,
        .cgroups = options->cgroups,
        .wait_interval = session->sampler->wait_interval,
        .hints = session->hints,
        .on_note = options->on_note,
        .note_context = options->note_context,
    };
    session->recorder =
        recorder_new(&recording, options->file, start, clock_wall() - (clock_monotonic() - start));
    return recorder_flush(session->recorder, start, error) &&
           (session->pipeline = pipeline_start(session->queue, session->recorder, error));
}

static void prepare_environment(struct session *session) {
    const struct sampling_request *request = &session->options.request;
    vec_each (setting, &session->options.environment)
        vec_push(&session->environment, xstrdup(*setting));
    if (request->target->kind == TARGET_COMMAND && !request->no_runtime_hints)
        session->hints = runtime_hints_new(request->command, &session->environment);
}

/* Samples of what already runs begin once the recorder has met it: a runtime cannot say later what
 * its addresses meant before it was first read. */
static bool catch_up(struct session *session, bool stay_paused, struct error *error) {
    if (!session_flush(session, error))
        return false;
    session_enable(session, !stay_paused);
    return true;
}

struct session *session_open(const struct session_options *options, struct interrupts *interrupts,
                             struct error *error) {
    struct session *session = xcalloc(1, sizeof *session);
    session->options = *options;
    session->interrupts = interrupts;
    session->queue = raw_queue_new(pipeline_queue_limit(host_facts().cpu_count));
    prepare_environment(session);
    map_watch_init(&session->maps, raw_queue_sink(session->queue));
    struct raw_sink *sink = options->thrifty ? &session->maps.sink : session->maps.next;
    bool target_runs = options->request.target->kind != TARGET_COMMAND;
    session->options.request.paused |= target_runs;
    uint64_t before = clock_monotonic();
    session->sampler = sampler_choose(&session->options.request, sink, interrupts,
                                      &session->environment, &session->child, error);
    if (session->sampler &&
        start_recorder(session, target_runs ? before : clock_monotonic(), error) &&
        (!target_runs || catch_up(session, options->request.paused, error)))
        return session;
    session_free(session);
    return NULL;
}

bool session_start(struct session *session, struct error *error) {
    thread_prefer_prompt_wakeups(); /* a ring that waits for its reader overflows */
    session->hasty_until = clock_monotonic() + HASTY_START;
    return !session->child || child_start(session->child, error);
}

struct child *session_child(const struct session *session) {
    return session->child;
}

static uint64_t publish_interval(const struct session *session, bool much_came_in) {
    if (session->options.thrifty && session->maps.urgent_time <= session->published_watermark)
        return raw_queue_fresh_bytes(session->queue) < THRIFTY_BATCH ? THRIFTY_PUBLISH_INTERVAL : 0;
    if (much_came_in)
        return 0;
    return raw_queue_has_news(session->queue) || session->options.thrifty ? BUSY_PUBLISH_INTERVAL
                                                                          : IDLE_PUBLISH_INTERVAL;
}

/* Samplers look at waits as they are drained. At even intervals, a thread that sleeps in a rhythm
 * on perch's CPU falls into step with the looks, and they all find it at one place. */
static uint64_t drain_interval(const struct session *session, uint64_t now, bool hasty) {
    uint64_t usual = session->options.thrifty ? THRIFTY_DRAIN_INTERVAL : DRAIN_INTERVAL;
    uint64_t longest = hasty ? HASTY_INTERVAL : usual, wanted = session->sampler->interval;
    if (!wanted)
        return longest;
    uint64_t mean = MIN_OF(wanted, longest), spread = mean / 5;
    return mean - spread + scatter(now) % (2 * spread + 1);
}

/* A sampler that must be drained often need not wake the unwinding thread each time. */
static void drain(struct session *session, bool much_came_in) {
    struct sampler *sampler = session->sampler;
    uint64_t watermark = sampler->kind->drain(sampler), now = clock_monotonic();
    session->watermark = MAX_OF(session->watermark, watermark);
    bool hasty = now < session->hasty_until || recorder_reads_live_runtime(session->recorder);
    session->next_drain = now + drain_interval(session, now, hasty);
    bool has_news = raw_queue_has_news(session->queue);
    bool is_urgent = hasty && (has_news || session->had_news);
    session->had_news = has_news;
    if (is_urgent || now - session->published_at >= publish_interval(session, much_came_in)) {
        raw_queue_publish(session->queue, session->watermark);
        session->published_at = now;
        session->published_watermark = session->watermark;
    }
}

static bool has_ended(struct session *session, bool signalled) {
    const struct target *target = session->options.request.target;
    if (signalled && session->child && child_has_ended(session->child))
        return true;
    uint64_t now = clock_monotonic();
    if (target->kind != TARGET_TASKS || now < session->next_life_check)
        return false;
    session->next_life_check = now + 2 * DRAIN_INTERVAL;
    return !target_is_alive(target);
}

enum session_event session_run(struct session *session, uint64_t deadline, int fd) {
    enum { SAMPLER = 1 << 0, SIGNALS = 1 << 1, PIPELINE = 1 << 2, CALLER = 1 << 3, END = 1 << 4 };
    for (bool first = true;; first = false) {
        const int fds[] = {session->sampler->fd, interrupts_fd(session->interrupts),
                           pipeline_fd(session->pipeline), fd,
                           session->child ? child_end_fd(session->child) : -1};
        unsigned readable =
            wait_for_any(fds, COUNT_OF(fds),
                         deadline ? MIN_OF(deadline, session->next_drain) : session->next_drain);
        drain(session, readable & SAMPLER);
        if ((readable & SIGNALS) && interrupts_take(session->interrupts, session->child))
            return SESSION_INTERRUPTED;
        if (has_ended(session, first || (readable & (SIGNALS | END))))
            return SESSION_ENDED;
        if (readable & PIPELINE)
            pipeline_is_busy(session->pipeline);
        if (pipeline_has_failed(session->pipeline, NULL))
            return SESSION_FAILED;
        if (readable & CALLER)
            return SESSION_READABLE;
        if (deadline && clock_monotonic() >= deadline)
            return SESSION_DEADLINE;
    }
}

void session_enable(struct session *session, bool on) {
    session->sampler->kind->enable(session->sampler, on);
}

/* Keeps draining until the unwinding thread has got to `time` and done as told. */
static bool order_and_wait(struct session *session, enum pipeline_order order, void *argument,
                           struct error *error) {
    uint64_t time = clock_monotonic();
    for (drain(session, false); session->watermark < time; drain(session, false))
        wait_for_any(NULL, 0,
                     clock_monotonic() + MIN_OF(time - session->watermark, DRAIN_INTERVAL));
    pipeline_order(session->pipeline, order, session->watermark, argument);
    while (pipeline_is_busy(session->pipeline)) {
        const int fds[] = {session->sampler->fd, pipeline_fd(session->pipeline)};
        drain(session, wait_for_any(fds, COUNT_OF(fds), session->next_drain) & 1);
    }
    return !pipeline_has_failed(session->pipeline, error);
}

bool session_flush(struct session *session, struct error *error) {
    return order_and_wait(session, PIPELINE_FLUSH, NULL, error);
}

bool session_rotate(struct session *session, FILE *next, struct error *error) {
    return order_and_wait(session, PIPELINE_ROTATE, next, error);
}

bool session_call(struct session *session, bool (*function)(void *context, struct error *error),
                  void *context, struct error *error) {
    struct pipeline_call call = {function, context, error};
    return order_and_wait(session, PIPELINE_CALL, &call, error) && call.result;
}

static void wait_for_names(struct session *session) {
    const struct session_options *options = &session->options;
    uint64_t slow = clock_monotonic() + SLOW_NAMING;
    while (pipeline_is_busy(session->pipeline)) {
        const int fds[] = {interrupts_fd(session->interrupts), pipeline_fd(session->pipeline)};
        wait_for_any(fds, COUNT_OF(fds), MIN_OF(slow, clock_monotonic() + SECOND));
        if (interrupts_take(session->interrupts, session->child))
            recorder_hurry(session->recorder);
        if (clock_monotonic() >= slow && options->on_note)
            options->on_note(
                options->note_context,
                "still reading debug information; Ctrl-C keeps the recording without it");
        slow = clock_monotonic() >= slow ? UINT64_MAX : slow;
    }
}

bool session_finish(struct session *session, struct error *error) {
    session->finished = true;
    uint64_t end = clock_monotonic();
    session->sampler->kind->stop(session->sampler);
    pipeline_order(session->pipeline, PIPELINE_FINISH, end, NULL);
    wait_for_names(session);
    return !pipeline_has_failed(session->pipeline, error);
}

void session_free(struct session *session) {
    if (!session)
        return;
    if (session->sampler && session->pipeline && !session->finished) {
        recorder_hurry(session->recorder);
        session_finish(session, NULL);
    }
    pipeline_free(session->pipeline);
    recorder_free(session->recorder);
    if (session->sampler)
        session->sampler->kind->free(session->sampler);
    child_free(session->child);
    runtime_hints_free(session->hints);
    string_vec_free(&session->environment);
    map_watch_free(&session->maps);
    raw_queue_free(session->queue);
    vec_free(&session->properties);
    arena_free(&session->texts);
    free(session);
}
