/* The showing side of top. */
#include "analysis/history.h"
#include "cli/top.h"
#include "os/wakeup.h"
#include "view/browser/dialog.h"
#include "view/browser/plain.h"

#include <errno.h>

struct showing {
    struct top_view *view;
    struct history history;
    struct scene scene; /* zeroed until there is an interval */
    char ending[sizeof((struct top_link){0}).ending];
    bool paused;
    struct buffer title;
};

static void tell_sampler(const struct showing *showing, bool is_over) {
    struct top_link *link = showing->view->link;
    pthread_mutex_lock(&link->lock);
    link->paused = showing->paused;
    link->view_is_over = is_over;
    pthread_mutex_unlock(&link->lock);
    wakeup_set(link->to_sampler);
}

static bool make_scene(struct showing *showing) {
    struct history *history = &showing->history;
    if (!history->intervals.count)
        return true;
    if (showing->view->settings->zero)
        history_forget(history);
    if (!history_sum(history, &showing->view->error))
        return false;
    showing->scene = (struct scene){history->analysis, &history->selections, history->seconds,
                                    history->per_second};
    return true;
}

/* Takes in the next interval, and sets `taken` if there was one. */
static bool take_interval(struct showing *showing, bool *taken) {
    struct top_link *link = showing->view->link;
    pthread_mutex_lock(&link->lock);
    FILE *file = link->intervals.count ? link->intervals.items[0] : NULL;
    vec_remove(&link->intervals, 0, file ? 1 : 0);
    if (!link->intervals.count) {
        memcpy(showing->ending, link->ending, sizeof showing->ending);
        wakeup_clear(link->to_view);
    }
    pthread_mutex_unlock(&link->lock);
    *taken = file;
    return !file || history_add(&showing->history, file, &showing->view->error);
}

static void make_title(struct showing *showing) {
    const struct sampling_settings *sampling = &showing->view->settings->sampling;
    buffer_append_text(&showing->title, "perch top:");
    if (sampling->target.kind == TARGET_COMMAND) {
        for (const char *const *word = sampling->request.command; *word; word++)
            buffer_printf(&showing->title, " %s", *word);
    } else {
        char *description = target_describe(&sampling->target);
        buffer_printf(&showing->title, " %s", description);
        free(description);
    }
    showing->view->settings->view.title = buffer_text(&showing->title);
}

/* A reader that has had enough is no failure. */
static bool was_written(struct error *error) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    if (errno != EPIPE)
        error_fill(error, errno, false, "cannot write to standard output");
    clearerr(stdout);
    return false;
}

static void refresh_text(struct showing *showing) {
    struct top_view *view = showing->view;
    while (!*showing->ending) {
        bool taken;
        wakeup_wait(view->link->to_view, -1);
        if (!take_interval(showing, &taken) || (taken && !make_scene(showing)))
            return;
        if (taken)
            print_live_text(&showing->scene, &view->settings->view, view->in_place);
        if (!was_written(&view->error))
            return;
    }
}

static void show_output(const struct top_view *view) {
    struct buffer output = {0}, text = {0};
    if (view->capture)
        capture_copy(view->capture, &output);
    append_terminal_output(&text, &output);
    dialog_text(view->screen, "The command's output",
                text.count      ? buffer_text(&text)
                : view->capture ? "It has written nothing to the terminal."
                                : "top has started no command.",
                true);
    vec_free(&output);
    vec_free(&text);
}

static bool renew_picture(struct showing *showing, struct browser *browser) {
    browser_hide(browser);
    for (bool taken = true; taken;)
        if (!take_interval(showing, &taken))
            return false;
    if (!make_scene(showing))
        return false;
    if (showing->scene.analysis)
        browser_show(browser, &showing->scene);
    return true;
}

static bool obey(struct showing *showing, struct browser *browser, enum browser_event event) {
    struct top_settings *settings = showing->view->settings;
    switch (event) {
    case BROWSER_PAUSE:
        showing->paused ^= true;
        tell_sampler(showing, false);
        return true;
    case BROWSER_ZERO:
        settings->zero ^= true;
        return showing->paused || renew_picture(showing, browser);
    case BROWSER_OUTPUT:
        show_output(showing->view);
        return true;
    case BROWSER_READABLE:
        return renew_picture(showing, browser);
    default:
        return event == BROWSER_WANTS_CPUS;
    }
}

static void browse(struct showing *showing) {
    struct top_view *view = showing->view;
    struct browser_options *options = &view->settings->view;
    struct browser *browser = browser_new(view->screen, options);
    do
        options->state = *showing->ending       ? showing->ending
                         : showing->paused      ? "paused"
                         : view->settings->zero ? "no decay"
                                                : "";
    while (
        obey(showing, browser, browser_run(browser, showing->paused ? -1 : view->link->to_view)));
    browser_free(browser);
}

void *top_show(void *argument) {
    struct top_view *view = argument;
    struct showing showing = {view, {&view->settings->analysis}};
    make_title(&showing);
    (view->screen ? browse : refresh_text)(&showing);
    tell_sampler(&showing, true);
    history_free(&showing.history);
    vec_free(&showing.title);
    return NULL;
}
