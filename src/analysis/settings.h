/* What to keep of a profile, and how to show its stacks. Zeroed settings keep everything. */
#ifndef PERCH_ANALYSIS_SETTINGS_H
#define PERCH_ANALYSIS_SETTINGS_H

#include "base/vec.h"
#include "profile/model.h"

/* From the start of the recording, in seconds or in percent of its length. */
struct time_range {
    double start, end; /* the end may be INFINITY */
    bool in_percent;
};

typedef VEC(struct time_range) time_range_vec;

struct number_range {
    uint32_t first, last;
};

typedef VEC(struct number_range) number_range_vec;

enum root_frame { ROOT_PROCESS, ROOT_THREAD, ROOT_STATE, ROOT_HOST, ROOT_COUNT };

struct root_frames {
    enum root_frame items[ROOT_COUNT]; /* outermost first */
    size_t count;
    bool without_ids; /* processes and threads of one name are one */
};

enum { FOCUS_LIMIT = 8 };

struct analysis_settings {
    /* An empty list lets everything pass. */
    number_range_vec pids, tids, cpus;
    string_vec comms, dsos, symbols;
    time_range_vec times;
    uint32_t states; /* a bit for each enum thread_state; 0 for all */
    bool no_idle;    /* drop idle CPUs, and threads that never ran */
    const char *event;

    /* Extended regular expressions. A stack must pass through every `focus`. */
    text_vec focus, ignore, hide;

    bool no_inline, fold_kernel, hide_interpreter, full_names;
    string_vec mine; /* absolute folders; self time goes to the nearest frame with source in one */
    struct root_frames by;
    bool relative; /* shares are of what the filters kept */
};

/* Whether they choose samples by thread, CPU, state or time. */
bool settings_filter_samples(const struct analysis_settings *settings);
/* Whether they choose samples by those or by their stacks. */
bool settings_have_filters(const struct analysis_settings *settings);
void analysis_settings_free(struct analysis_settings *settings);

#endif
