/* The sampling side of top. */
#include "analysis/history.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/top.h"
#include "os/clock.h"
#include "os/console.h"
#include "os/file.h"
#include "os/wakeup.h"

#include <signal.h>

#define FIRST_PICTURE (500 * MILLISECOND)

enum outcome { GOES_ON, TARGET_OVER, TIME_UP, TOLD_TO_STOP, FAILED };

struct run {
    struct top_settings *settings;
    struct interrupts *interrupts;
    struct top_link link;
    struct top_view view;
    pthread_t view_thread;
    struct session_options options;
    struct session *session;
    struct child *child;
    FILE *file; /* of the interval that is being recorded */
    uint64_t refresh_at, end_at, refreshes;
    bool paused;
    struct error error;
};

/* A view that falls behind has no use for more than its history holds. */
static void hand_over(struct run *run, FILE *next, const char *ending) {
    struct top_link *link = &run->link;
    pthread_mutex_lock(&link->lock);
    if (link->intervals.count == HISTORY_LENGTH) {
        fclose(link->intervals.items[0]);
        vec_remove(&link->intervals, 0, 1);
    }
    if (run->paused)
        fclose(run->file);
    else
        vec_push(&link->intervals, run->file);
    snprintf(link->ending, sizeof link->ending, "%s", ending);
    pthread_mutex_unlock(&link->lock);
    wakeup_set(link->to_view);
    run->file = next;
}

static bool end_interval(struct run *run) {
    FILE *next = file_open_scratch(&run->error);
    if (!next)
        return false;
    bool rotated = session_rotate(run->session, next, &run->error);
    hand_over(run, next, "");
    return rotated;
}

static bool view_is_over(struct top_link *link, bool *paused) {
    wakeup_clear(link->to_sampler);
    pthread_mutex_lock(&link->lock);
    bool over = link->view_is_over;
    *paused = link->paused;
    pthread_mutex_unlock(&link->lock);
    return over;
}

/* The interval with the pause in it is dropped, since its rates would be wrong. */
static enum outcome obey_view(struct run *run) {
    bool paused, over = view_is_over(&run->link, &paused);
    if (over || paused == run->paused)
        return over ? TOLD_TO_STOP : GOES_ON;
    if (!paused && !end_interval(run))
        return FAILED;
    session_enable(run->session, !paused);
    run->paused = paused;
    run->refresh_at = clock_monotonic() + run->settings->delay;
    return GOES_ON;
}

static enum outcome refresh(struct run *run) {
    const struct top_settings *settings = run->settings;
    uint64_t now = clock_monotonic();
    if (now >= run->end_at || (!run->paused && ++run->refreshes == settings->iterations))
        return TIME_UP;
    run->refresh_at += settings->delay;
    if (run->refresh_at < now + settings->delay / 2)
        run->refresh_at = now + settings->delay;
    return end_interval(run) ? GOES_ON : FAILED;
}

static enum outcome sample(struct run *run) {
    const struct top_settings *settings = run->settings;
    uint64_t now = clock_monotonic();
    run->refresh_at =
        now + (run->view.screen ? MIN_OF(settings->delay, FIRST_PICTURE) : settings->delay);
    run->end_at = settings->duration ? now + settings->duration : UINT64_MAX;
    enum outcome outcome = GOES_ON;
    while (outcome == GOES_ON) {
        uint64_t deadline = MIN_OF(run->refresh_at, run->end_at);
        enum session_event event = session_run(run->session, deadline, run->link.to_sampler);
        outcome = event == SESSION_DEADLINE      ? refresh(run)
                  : event == SESSION_READABLE    ? obey_view(run)
                  : event == SESSION_INTERRUPTED ? TOLD_TO_STOP
                  : event == SESSION_ENDED       ? TARGET_OVER
                                                 : FAILED;
    }
    return outcome;
}

/* Its descendants are asked too, as a shell that is ended would leave them running. */
static void end_command(struct run *run) {
    if (!run->child || child_has_ended(run->child))
        return;
    struct target family = {TARGET_TASKS, .inherit = true};
    task_list tasks = {0};
    vec_push(&family.pids, child_pid(run->child));
    target_list_tasks(&family, &tasks);
    vec_each (task, &tasks)
        if (task->pid == task->tid)
            kill(task->pid, SIGTERM);
    child_terminate(run->child, run->interrupts);
    vec_free(&family.pids);
    vec_free(&tasks);
}

/* The browser keeps the last picture until the user leaves it. */
static void wait_for_user(struct run *run) {
    for (bool paused; !view_is_over(&run->link, &paused);)
        if (wakeup_wait(interrupts_fd(run->interrupts), run->link.to_sampler) &&
            interrupts_take(run->interrupts, NULL))
            break;
}

static void give_terminal_back(struct run *run) {
    screen_close(run->view.screen);
    run->view.screen = NULL;
}

/* Plain text may be stuck on a full pipe, so signals must be able to act by themselves again. */
static void end_view(struct run *run) {
    if (run->view.screen) {
        wakeup_set(run->link.stop_view);
        pthread_join(run->view_thread, NULL);
        give_terminal_back(run);
        end_command(run);
    } else {
        end_command(run);
        interrupts_close(run->interrupts);
        run->interrupts = NULL;
        pthread_join(run->view_thread, NULL);
    }
}

static int sample_and_show(struct run *run) {
    enum outcome outcome = sample(run);
    bool finished =
        session_finish(run->session, outcome == FAILED && *run->error.message ? NULL : &run->error);
    bool command_ended = outcome == TARGET_OVER && run->child && child_has_ended(run->child);
    int status = command_ended ? child_status(run->child) : STATUS_DONE;
    char ending[sizeof run->link.ending] = "ended";
    if (command_ended)
        snprintf(ending, sizeof ending, "ended with status %d", status);
    hand_over(run, NULL, ending);
    if (run->view.screen && outcome == TARGET_OVER && !run->settings->duration &&
        !run->settings->iterations)
        wait_for_user(run);
    end_view(run);
    if (*run->view.error.message)
        run->error = run->view.error;
    return finished && !*run->error.message ? status : print_command_error(&run->error, run->child);
}

/* Where the browser fails, text scrolls, so that the reason stays in sight. */
static bool open_terminal(struct run *run) {
    run->view.in_place = console_can_draw();
    if (!run->settings->stdio && console_is_interactive()) {
        struct error reason = {0};
        run->view.screen = screen_open(run->link.stop_view, &reason);
        run->view.in_place = false;
        if (!run->view.screen)
            print_note("%s", reason.message);
    }
    return !run->settings->sampling.request.command || !console_can_draw() ||
           (run->view.capture = capture_open(&run->error));
}

static bool open_run(struct run *run) {
    struct error *error = &run->error;
    struct top_link *link = &run->link;
    if (!(run->interrupts = interrupts_open(error)) ||
        (link->to_sampler = wakeup_open(error)) < 0 || (link->to_view = wakeup_open(error)) < 0 ||
        (link->stop_view = wakeup_open(error)) < 0 || !(run->file = file_open_scratch(error)) ||
        !open_terminal(run))
        return false;
    run->options = (struct session_options){.request = run->settings->sampling.request,
                                            .file = run->file,
                                            .lines = run->settings->lines,
                                            .rotates = true};
    run->session = session_open(&run->options, run->interrupts, error);
    run->child = run->session ? session_child(run->session) : NULL;
    return (!run->view.capture || capture_start(run->view.capture, run->session ? error : NULL)) &&
           run->session;
}

static int start(struct run *run) {
    bool opened = open_run(run), started = opened && session_start(run->session, &run->error);
    int errnum = started ? pthread_create(&run->view_thread, NULL, top_show, &run->view) : 0;
    if (started && !errnum) {
        run->error = (struct error){0}; /* a sampler that was passed over has left its reason */
        return sample_and_show(run);
    }
    give_terminal_back(run);
    if (errnum) {
        error_fill(&run->error, errnum, false, "cannot start a thread");
        end_command(run);
    }
    int status = print_command_error(&run->error, run->settings->sampling.request.command);
    return opened && !started ? child_status(run->child) : status;
}

static void pass_output_on(struct capture *capture) {
    struct buffer output = {0};
    capture_stop(capture);
    if (capture_copy(capture, &output))
        print_note("the command wrote more than was kept; this is the end of it");
    if (output.count)
        fwrite(output.items, 1, output.count, stdout);
    vec_free(&output);
}

int top_run(struct top_settings *settings) {
    struct run run = {settings, .link = {-1, -1, -1, PTHREAD_MUTEX_INITIALIZER}};
    run.view = (struct top_view){settings, &run.link};
    int status = start(&run);
    session_free(run.session);
    interrupts_close(run.interrupts);
    if (run.view.capture)
        pass_output_on(run.view.capture);
    capture_free(run.view.capture);
    if (run.file)
        fclose(run.file);
    vec_each (file, &run.link.intervals)
        fclose(*file);
    vec_free(&run.link.intervals);
    wakeup_close(run.link.to_sampler);
    wakeup_close(run.link.to_view);
    wakeup_close(run.link.stop_view);
    return status;
}
