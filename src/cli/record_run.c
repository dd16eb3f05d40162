#include "base/text.h"
#include "cli/command.h"
#include "cli/record.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/output.h"
#include "os/terminal.h"
#include "recorder/control.h"
#include "view/summary.h"

#include <math.h>
#include <unistd.h>

/* Two signals this close together mean that the command is to end, whatever it makes of them. */
#define INSISTENCE_WINDOW (5 * SECOND)

struct run {
    struct record_settings *settings;
    struct interrupts *interrupts;
    struct output *output;
    struct session_options options;
    struct session *session;
    struct child *child;
    int control;
    uint64_t begin_at, end_at, remind_at; /* 0 for never */
    uint64_t interrupted_at;
    bool insisted, began;
};

static void print_recorder_note(void *context, const char *text) {
    print_note("%s", text);
}

static void switch_sampling(struct run *run, bool on) {
    session_enable(run->session, on);
    run->began |= on;
    run->begin_at = 0;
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
        session_flush(run->session, &error);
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

/* Whether recording is to end. */
static bool take_deadlines(struct run *run) {
    if (is_due(&run->begin_at))
        switch_sampling(run, true);
    if (is_due(&run->remind_at) && !run->settings->quiet)
        print_note("the command is still running; Ctrl-C again within a few seconds ends it");
    return is_due(&run->end_at);
}

static void sample_until_end(struct run *run) {
    const struct record_settings *settings = run->settings;
    uint64_t begin = clock_monotonic() + (uint64_t)MAX_OF(settings->delay, 0);
    run->begin_at = settings->delay > 0 && !settings->paused ? begin : 0;
    run->end_at = settings->duration ? begin + settings->duration : 0;
    for (bool over = false; !over;) {
        uint64_t deadline = earlier(run->begin_at, earlier(run->end_at, run->remind_at));
        enum session_event event = session_run(run->session, deadline, run->control);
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
    if (text_equal(settings->output, "-") && stream_is_terminal(stdout))
        return error_usage(error, "a recording is not for a terminal: redirect standard output");
    if (!(run->interrupts = interrupts_open(error)) ||
        !(run->output = output_open(settings->output, OUTPUT_RECORDING, error)) ||
        !open_control(run, error))
        return false;
    run->options.request = settings->sampling.request;
    run->options.file = output_stream(run->output);
    run->options.lines = true;
    run->options.on_note = settings->quiet ? NULL : print_recorder_note;
    run->session = session_open(&run->options, run->interrupts, error);
    run->child = run->session ? session_child(run->session) : NULL;
    return run->session;
}

static void summarise(const char *path) {
    int fd = text_equal(path, "-") ? -1 : file_open_regular(path);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    struct profile *profile = profile_new();
    if (file && profile_add(profile, file, path, NULL)) {
        print_summary(stderr, profile);
        bool usual = text_equal(path, "perch.data");
        print_note("wrote %s (%.0f KB). Next: perch report%s%s", path,
                   ceil((double)profile->size / 1000), usual ? "" : " -i ", usual ? "" : path);
    }
    profile_free(profile);
}

static void conclude(const struct run *run) {
    if (run->began)
        summarise(run->settings->output);
    else
        print_note("sampling never began: the delay was not over, or no 'perch ctl start' came");
}

static int fail(const struct run *run, struct error *error) {
    if (run->output && ferror(output_stream(run->output)))
        error_fill(error, error->errnum, false, "cannot write %s", run->settings->output);
    return print_command_error(error, run->settings->sampling.request.command);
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
    bool written = output_publish(run->output, &error);
    if (written) {
        announce(run);
        sample_until_end(run);
    }
    written = session_finish(run->session, written ? &error : NULL) && written;
    int status = written ? STATUS_DONE : fail(run, &error);
    control_close(run->control);
    run->control = -1;
    if (run->child)
        wait_for_command(run);
    if (written && !run->settings->quiet)
        conclude(run);
    return written && run->child ? child_status(run->child) : status;
}

int record_run(struct record_settings *settings) {
    struct run run = {
        .settings = settings, .control = -1, .began = !settings->sampling.request.paused};
    int status = record(&run);
    session_free(run.session);
    control_close(run.control);
    output_abandon(run.output);
    interrupts_close(run.interrupts);
    string_vec_free(&run.options.environment);
    return status;
}
