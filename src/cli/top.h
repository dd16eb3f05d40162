/* top samples on the main thread, and shows what comes in on another. */
#ifndef PERCH_CLI_TOP_H
#define PERCH_CLI_TOP_H

#include "cli/sampling_options.h"
#include "os/capture.h"
#include "view/browser/browser.h"

#include <pthread.h>

struct top_settings {
    struct sampling_settings sampling;
    struct analysis_settings analysis;
    struct browser_options view;
    uint64_t delay;
    uint64_t duration, iterations, entries; /* 0 for no limit */
    bool zero, stdio, lines, hide_kernel, hide_user;
};

/* What the two threads tell each other. */
struct top_link {
    int to_sampler, to_view; /* wakeups: something below has changed */
    int stop_view;

    pthread_mutex_t lock;
    VEC(FILE *) intervals; /* complete recordings, oldest first */
    char ending[64];       /* why no more will come; "" until then */
    bool paused, view_is_over;
};

/* The showing side, which owns `settings->view` while it runs. */
struct top_view {
    struct top_settings *settings;
    struct top_link *link;
    struct screen *screen;   /* NULL for plain text */
    struct capture *capture; /* NULL unless the command's output is kept */
    bool in_place;           /* plain text replaces the refresh before it */
    struct error error;      /* has a message if it failed */
};

/* Returns the exit status. */
int top_run(struct top_settings *settings);
/* The body of the showing thread, for a struct top_view. */
void *top_show(void *view);

#endif
