/* Events as users name them, one grammar for every command. */
#ifndef PERCH_EVENT_EVENT_H
#define PERCH_EVENT_EVENT_H

#include "event/event_list.h"

#include <linux/perf_event.h>

/* What `stat` measures without the kernel's counters. */
enum event_tool { TOOL_NONE, TOOL_DURATION, TOOL_USER_TIME, TOOL_SYSTEM_TIME, TOOL_COUNT };

/* Which generic event something is, however its attr has to say that on this CPU. */
struct event_code {
    bool known;
    uint32_t type;
    uint64_t config;
};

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
    char *pmu;        /* the sysfs PMU that it was looked up in, or NULL */
    char *unit;       /* of its count times `scale`, or NULL */
    double scale;
    struct event_code generic;
    enum event_tool tool;
    bool name_given, name_has_terms, shows_modifiers; /* how `name` came about */
    bool adds_to_previous;   /* it is the same event on one more unit of an uncore PMU */
    bool fires_in_user_mode; /* a tracepoint that :u does not silence */
    bool on_core_type;       /* a hybrid CPU has one such event for each type of core */
    bool whole_cpus;         /* its PMU counts for a CPU or a socket, never for a task */
    bool most_precise; /* :P, for which event_open lowers the precision until it is accepted */
    bool weak_group;   /* :W, so it may leave a group that the PMU cannot hold */
    /* The function or file of a kprobe or uprobe, which attr points at. The kernel would follow
     * that pointer again in the memory of each task that forks, and fail the fork, so event_open
     * never lets such an event be inherited: the caller opens it on each new thread itself. */
    char *probe;
};

/* Makes a group of the events from `first` on. The kernel groups only what one PMU counts and tasks
 * inherit alike, so they may make several: one for each type of core, say. */
void event_list_group(event_list *events, size_t first);
/* Gives the modes "u" or "k" to each event that has modes and was given none. */
void event_list_confine(event_list *events, const char *modes);

/* For sampling: replaces `cycles` by cpu-clock where no PMU counts it. Gives a note for the caller
 * to print and free, or NULL if nothing changed. */
char *event_list_replace_missing_cycles(event_list *events);
/* Lowers `*frequency` (may be 0), and any that the events' own terms set, to the kernel's limit.
 * Gives a note likewise. */
char *event_list_limit_frequency(event_list *events, uint64_t *frequency);

/* Whether the event can be opened on this CPU (-1 for any). */
bool event_is_on_cpu(const struct event *event, int cpu);
/* Whether it would never occur with the kernel left out, as a context switch does not. */
bool event_occurs_in_kernel_only(const struct event *event);
/* Leaves out the kernel and adds ":u" to the name, for a user who may see no more. False if the
 * user chose the modes, or there is nothing to narrow. */
bool event_narrow_to_user(struct event *event);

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
/* Opens the event on perch itself (or on a CPU, if it must) and closes it. Gives 0 or an errno. */
int event_try(const struct event *event);
/* Whether `errnum` from event_open means that this machine lacks the event. */
bool event_is_unsupported(int errnum);
/* Says why it was refused and what would mend that; keeps `errnum` in the error. Returns false. */
bool event_explain_refusal(const struct event *event, const struct perf_event_attr *attr,
                           struct event_place place, int errnum, struct error *error);

#endif
