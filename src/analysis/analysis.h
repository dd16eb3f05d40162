/* A profile seen through settings: which samples are kept, and which frames their stacks show.
 *
 *   analysis_new -> selections_gather -> histogram_build, call_tree_build -> branch_expand
 *                -> analysis_scan and analysis_stack, for single samples
 */
#ifndef PERCH_ANALYSIS_ANALYSIS_H
#define PERCH_ANALYSIS_ANALYSIS_H

#include "analysis/settings.h"
#include "analysis/shape.h"

struct thread_facts {
    /* Ids of the profile's threads that stand for all of the same process, and of the same thread,
     * across renames and segments. They are the latest, so they have the final names. */
    uint32_t process, thread;
    uint32_t host; /* an id in `hosts` */
    /* Where the settings ask for root frames. */
    uint32_t host_label, process_label, thread_label;
    bool kept;
};

struct time_span {
    uint64_t start, end;
};

typedef VEC(struct time_span) time_span_vec;

struct analysis {
    struct profile *profile;
    const struct analysis_settings *settings;
    struct name_table names;
    struct shape shape;
    struct thread_facts *threads; /* for each of the profile's */
    struct intern_table hosts;    /* their names */
    struct time_span span;        /* of the recording; zeros if it has no times */
    time_span_vec times;          /* what the settings keep, in order and apart */
    uint32_t state_labels[STATE_COUNT];
};

/* Both arguments must outlast the analysis. */
struct analysis *analysis_new(struct profile *profile, const struct analysis_settings *settings,
                              struct error *error);
/* Accepts NULL. */
void analysis_free(struct analysis *analysis);

static inline const struct label *analysis_label(const struct analysis *analysis, uint32_t id) {
    return &analysis->names.labels.items[id];
}

static inline const struct symbol *analysis_symbol(const struct analysis *analysis, uint32_t id) {
    return &analysis->names.symbols.items[id];
}

static inline const char *analysis_host(const struct analysis *analysis, uint32_t thread) {
    return intern_key(&analysis->hosts, analysis->threads[thread].host).bytes;
}

/* "cycles" is short for "cycles:u", and "sched_switch" for "sched:sched_switch". */
bool event_name_is_short_for(const char *wanted, const char *name);
/* Whether the settings' choice of event, if they make one, takes in this one. */
bool analysis_keeps_event(const struct analysis *analysis, uint32_t event);
/* Visits the samples that the settings keep, in the order written. A wait is cut to the times that
 * are kept, and may come in several pieces. */
void analysis_scan(const struct analysis *analysis, sample_visitor *visit, void *context);

/* Sets `labels` to the ids of what a stack shows, root first; there is at least one. */
void analysis_stack(const struct analysis *analysis, uint32_t stack, uint32_t thread,
                    enum thread_state state, u32_vec *labels);
/* The root frames that the settings add; returns how many. */
size_t analysis_roots(const struct analysis *analysis, uint32_t thread, enum thread_state state,
                      uint32_t labels[ROOT_COUNT]);

/* The recorded time, without the gaps between segments and files; 0 if unknown. */
uint64_t analysis_duration(const struct analysis *analysis);

#endif
