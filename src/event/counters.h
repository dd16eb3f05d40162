/* Counts a list of events on a target. */
#ifndef PERCH_EVENT_COUNTERS_H
#define PERCH_EVENT_COUNTERS_H

#include "event/births.h"
#include "event/site.h"

enum support {
    SUPPORT_UNTRIED,
    SUPPORT_COUNTED,
    SUPPORT_MISSING,   /* this machine lacks the event */
    SUPPORT_FORBIDDEN, /* it would count nothing with this user's rights */
};

typedef VEC(struct site) site_list;

struct counters {
    event_list *events;
    const struct target *target;
    struct site_mode mode;
    site_list sites;
    enum support *support;  /* for each event */
    bool narrowed;          /* some events leave out the kernel, for want of rights */
    bool unsettled;         /* threads kept starting during the attach, so some may be left out */
    size_t latecomers;      /* threads that got their probes only after they had begun */
    struct error forbidden; /* why nothing can be counted at all; else its message is empty */
    struct births *births;
    struct closer *closer;
};

struct counters_request {
    bool on_exec;    /* start when the command does, not with counters_switch */
    bool per_thread; /* count each thread of whole CPUs or of a cgroup by itself */
};

/* `events` and `target` must outlive the counters. An event that this user may count only in user
 * mode is changed to that. One that the machine lacks is no failure, and nor, for a command, is a
 * ban on perf events. Close the counters also after a failure. */
bool counters_open(struct counters *counters, event_list *events, const struct target *target,
                   struct counters_request request, struct error *error);
void counters_switch(struct counters *counters, bool on);
/* Readable when counters_follow has work to do; or -1. */
int counters_fd(const struct counters *counters);
/* Sets the probes on threads that have begun since, and closes those of threads that have ended. */
void counters_follow(struct counters *counters);
void counters_read(struct counters *counters);
/* Accepts a zeroed struct. */
void counters_close(struct counters *counters);

#endif
