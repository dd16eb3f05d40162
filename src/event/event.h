/* Events as users name them, one grammar for every command. */
#ifndef PERCH_EVENT_EVENT_H
#define PERCH_EVENT_EVENT_H

#include "base/error.h"
#include "base/vec.h"

#include <linux/perf_event.h>

struct event {
    char *name; /* as reports show it */
    /* What to count: type, config, breakpoint, exclusions, precision. A period or frequency only if
     * the event's own terms set one. */
    struct perf_event_attr attr;
    size_t leader;    /* the index of its group's leader; its own if it has no group */
    bool modes_given; /* the user chose :u or :k, so perch must not narrow it by itself */
    bool counts_time; /* its unit is nanoseconds */
    int_vec cpus;     /* the CPUs that have it; none means all */
    char *filter;     /* a tracepoint's, or NULL */
    char *format;     /* a tracepoint's layout from tracefs, or NULL */
};

typedef VEC(struct event) event_list;

/* Adds the events of one -e argument. An unknown name is bad usage, and gets the nearest ones. */
bool event_list_parse(event_list *events, const char *text, struct error *error);
/* Puts a filter on the tracepoints that the last event_list_parse added. */
bool event_list_filter(event_list *events, size_t first, const char *filter, struct error *error);
void event_list_free(event_list *events);

struct event_place {
    int pid; /* a thread; -1 for all; a cgroup's descriptor with PERF_FLAG_PID_CGROUP */
    int cpu; /* or -1 for any */
    int group_fd;
    unsigned long flags;
};

/* Opens `attr`, which began as the event's own, close-on-exec, and applies the filter. Gives the
 * descriptor, or -1 with errno set. */
int event_open(const struct event *event, const struct perf_event_attr *attr,
               struct event_place place);
/* Whether `errnum` from event_open means that this machine lacks the event. */
bool event_is_unsupported(int errnum);
/* Says why it was refused and what would mend that; keeps `errnum` in the error. Returns false. */
bool event_explain_refusal(const struct event *event, const struct perf_event_attr *attr,
                           struct event_place place, int errnum, struct error *error);

#endif
