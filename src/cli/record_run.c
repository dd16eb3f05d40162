#include "base/text.h"
#include "cli/command.h"
#include "cli/record_files.h"
#include "os/clock.h"
#include "os/file_facts.h"
#include "os/path.h"
#include "os/terminal.h"
#include "recorder/control.h"

#include <unistd.h>

/* Two signals this close together mean that the command is to end, whatever it makes of them. */
#define INSISTENCE_WINDOW (5 * SECOND)
/* How often to look whether a size or a signal calls for a new piece. */
#define LOOK_INTERVAL (100 * MILLISECOND)

struct run {
    struct record_settings *settings;
    struct interrupts *interrupts;
    struct record_files *files;
    struct session_options options;
    struct session *session;
    struct child *child;
    int control;
    uint64_t begin_at, end_at, remind_at, rotate_at, look_at; /* 0 for never */
    uint64_t interrupted_at;
    bool insisted, began;
    bool sampling, piece_is_used;
    struct error failure; /* of a rotation, which ends the recording */
};

static void print_recorder_note(void *context, const char *text) {
    print_note("%s", text);
}

static void switch_sampling(struct run *run, bool on) {
    session_enable(run->session, on);
    run->began |= on;
    run->sampling = on;
    run->piece_is_used |= on;
    run->begin_at = 0;
}

static uint64_t after(uint64_t interval) {
    return interval ? clock_monotonic() + interval : 0;
}

static bool rotate(struct run *run) {
    run->piece_is_used = run->sampling;
    return record_files_rotate(run->files, run->session, &run->failure);
}

/* The caller may be in another folder. */
static void describe_piece(const char *path, struct buffer *answer) {
    string_vec names = {0};
    path_add_absolute_names(path, &names);
    buffer_printf(answer, " %s", names.count ? vec_last(&names) : path);
    string_vec_free(&names);
}

static void take_snapshot(struct run *run, struct buffer *answer, struct error *error) {
    const struct rotation *rotation = &run->settings->rotation;
    if (!rotation_is_on(rotation)) {
        session_flush(run->session, error);
        return;
    }
    run->rotate_at = after(rotation->interval);
    if (!rotate(run))
        *error = run->failure;
    else if (record_files_last_piece(run->files))
        describe_piece(record_files_last_piece(run->files), answer);
}

static void describe_targets(const struct run *run, struct buffer *answer) {
    vec_each (pid, &run->settings->sampling.target.pids)
        buffer_printf(answer, " %d", *pid);
    if (run->child)
        buffer_printf(answer, " %d", child_pid(run->child));
}

static void obey_control(struct run *run) {
    enum control_verb verb;
    int caller = control_accept(run->control, &verb);
    if (caller < 0)
        return;
    struct buffer answer = {0};
    struct error error = {0};
    buffer_append_text(&answer, "ok");
    if (verb == CONTROL_TARGETS) {
        describe_targets(run, &answer);
    } else if (verb == CONTROL_SNAPSHOT) {
        take_snapshot(run, &answer, &error);
    } else {
        switch_sampling(run, verb == CONTROL_START);
    }
    control_answer(caller, *error.message ? error.message : buffer_text(&answer));
    vec_free(&answer);
}

/* Whether the user insists. The first signal is the command's own business. */
static bool take_interrupt(struct run *run) {
    uint64_t now = clock_monotonic();
    run->insisted = run->interrupted_at && now - run->interrupted_at < INSISTENCE_WINDOW;
    run->interrupted_at = now;
    run->remind_at = now + SECOND;
    return run->insisted;
}

static uint64_t earlier(uint64_t a, uint64_t b) {
    return a && b ? MIN_OF(a, b) : a + b;
}

static bool is_due(uint64_t *time) {
    bool due = *time && clock_monotonic() >= *time;
    if (due)
        *time = 0;
    return due;
}

/* Time spent paused makes no pieces, which would push out those that hold something. */
static bool is_piece_over(struct run *run) {
    const struct rotation *rotation = &run->settings->rotation;
    uint64_t planned = run->rotate_at;
    if (rotation->interval && is_due(&run->rotate_at)) {
        uint64_t missed = (clock_monotonic() - planned) / rotation->interval;
        run->rotate_at = planned + (missed + 1) * rotation->interval;
        return run->piece_is_used;
    }
    if (!is_due(&run->look_at))
        return false;
    run->look_at = after(LOOK_INTERVAL);
    return interrupts_take_switch(run->interrupts) ||
           (rotation->size && run->piece_is_used &&
            file_facts_of(fileno(record_files_stream(run->files))).size >= rotation->size);
}

/* Whether recording is to end. */
static bool take_deadlines(struct run *run) {
    if (is_due(&run->begin_at))
        switch_sampling(run, true);
    if (is_due(&run->remind_at) && !run->settings->quiet)
        print_note("the command is still running; Ctrl-C again within a few seconds ends it");
    return is_due(&run->end_at) || (is_piece_over(run) && !rotate(run));
}

static uint64_t next_deadline(const struct run *run) {
    return earlier(earlier(run->rotate_at, run->look_at),
                   earlier(run->begin_at, earlier(run->end_at, run->remind_at)));
}

static void sample_until_end(struct run *run) {
    const struct record_settings *settings = run->settings;
    uint64_t begin = clock_monotonic() + (uint64_t)MAX_OF(settings->delay, 0);
    run->begin_at = settings->delay > 0 && !settings->paused ? begin : 0;
    run->end_at = settings->duration ? begin + settings->duration : 0;
    run->rotate_at = settings->rotation.interval ? begin + settings->rotation.interval : 0;
    run->look_at =
        after(settings->rotation.size || settings->rotation.on_signal ? LOOK_INTERVAL : 0);
    for (bool over = false; !over && !*run->failure.message;) {
        enum session_event event = session_run(run->session, next_deadline(run), run->control);
        if (event == SESSION_READABLE)
            obey_control(run);
        else if (event == SESSION_INTERRUPTED)
            over = !run->child || take_interrupt(run);
        else
            over = event != SESSION_DEADLINE || take_deadlines(run);
    }
}

static void wait_for_command(struct run *run) {
    if (!run->insisted &&
        child_wait_until(run->child, run->interrupts, clock_monotonic() + SECOND / 4) ==
            CHILD_RUNS &&
        !run->settings->quiet)
        print_note("recording is over; waiting for the command to end");
    while (!run->insisted && child_wait_until(run->child, run->interrupts, 0) == CHILD_INTERRUPTED)
        take_interrupt(run);
    child_terminate(run->child, run->interrupts);
}

static void announce(const struct run *run) {
    const struct record_settings *settings = run->settings;
    const struct target *target = &settings->sampling.target;
    if (settings->quiet)
        return;
    if (target->kind != TARGET_COMMAND) {
        char *description = target_describe(target);
        print_note("%s %s%s", target->kind == TARGET_TASKS ? "attached to" : "sampling",
                   description, run->child || settings->duration ? "" : "; Ctrl-C stops");
        free(description);
    }
    const char *obstacle = target->kind == TARGET_COMMAND ? child_obstacle(run->child) : NULL;
    if (obstacle)
        print_note("%s", obstacle);
    if (settings->paused)
        print_note("paused: 'perch ctl start %d' begins sampling", (int)getpid());
}

static bool open_control(struct run *run, struct error *error) {
    bool needed = run->settings->paused;
    run->control = control_listen(needed ? error : NULL);
    if (needed && run->control >= 0) {
        char *name = control_name(getpid());
        vec_push(&run->options.environment, xasprintf(CONTROL_VARIABLE "=%s", name));
        free(name);
    }
    return !needed || run->control >= 0;
}

static bool open_run(struct run *run, struct error *error) {
    const struct record_settings *settings = run->settings;
    if (settings->output && text_equal(settings->output, "-") && stream_is_terminal(stdout))
        return error_usage(error, "a recording is not for a terminal: redirect standard output");
    if (!(run->interrupts = interrupts_open(error)) ||
        !(run->files = record_files_open(settings, error)) || !open_control(run, error))
        return false;
    if (settings->rotation.on_signal)
        interrupts_claim_switch(run->interrupts);
    run->options.request = settings->sampling.request;
    run->options.file = record_files_stream(run->files);
    run->options.rotates = run->options.thrifty = rotation_is_on(&settings->rotation);
    run->options.cgroups = settings->push.url;
    run->options.lines = true;
    run->options.on_note = settings->quiet ? NULL : print_recorder_note;
    run->session = session_open(&run->options, run->interrupts, error);
    run->child = run->session ? session_child(run->session) : NULL;
    return run->session;
}

static void conclude(const struct run *run) {
    if (run->began)
        record_files_summarise(run->files);
    else
        print_note("sampling never began: the delay was not over, or no 'perch ctl start' came");
}

static int fail(const struct run *run, struct error *error) {
    FILE *stream = run->files ? record_files_stream(run->files) : NULL;
    if (stream && ferror(stream) && run->settings->output)
        error_fill(error, error->errnum, false, "cannot write %s", run->settings->output);
    return print_command_error(error, run->settings->sampling.request.command);
}

/* What was sampled up to a failed rotation is completed all the same. */
static bool finish(struct run *run, struct error *error) {
    bool written = session_finish(run->session, error) && record_files_close(run->files, error);
    if (*run->failure.message)
        *error = run->failure;
    return written && !*run->failure.message;
}

/* The earlier recording makes way only once the command has started. */
static int record(struct run *run) {
    struct error error = {0};
    if (!open_run(run, &error))
        return fail(run, &error);
    if (!session_start(run->session, &error)) {
        print_error(&error);
        return child_status(run->child);
    }
    bool written = record_files_publish(run->files, &error);
    if (written) {
        announce(run);
        sample_until_end(run);
        written = finish(run, &error);
    } else {
        session_finish(run->session, NULL);
    }
    int status = written ? STATUS_DONE : fail(run, &error);
    control_close(run->control);
    run->control = -1;
    if (run->child)
        wait_for_command(run);
    record_files_finish_push(run->files, run->interrupts);
    if (written && !run->settings->quiet)
        conclude(run);
    return written && run->child ? child_status(run->child) : status;
}

int record_run(struct record_settings *settings) {
    struct run run = {.settings = settings, .control = -1};
    run.began = run.sampling = run.piece_is_used = !settings->sampling.request.paused;
    int status = record(&run);
    session_free(run.session);
    control_close(run.control);
    record_files_free(run.files);
    interrupts_close(run.interrupts);
    string_vec_free(&run.options.environment);
    return status;
}
