/* The counters of a list of events at one place: a thread, a CPU, or a thread on a CPU. */
#ifndef PERCH_EVENT_SITE_H
#define PERCH_EVENT_SITE_H

#include "event/closer.h"
#include "event/event.h"

/* As the kernel gives it. The times differ if the counter had to share the PMU with others. */
struct reading {
    uint64_t value, enabled, running;
};

struct counter {
    int fd; /* or -1 */
    bool leads;
    struct reading now, before; /* at the last two reads */
    struct reading bequeathed;  /* by sites that were retired; a part of every later read */
};

/* The kernel calls a thread's counter enabled even while the thread runs on a CPU where it cannot
 * count. An idle event on each CPU tells that time from time lost to sharing. */
struct presence {
    int cpu, fd;
};

struct site {
    struct event_place place;
    int owner;                    /* the thread that its counts are charged to, or 0 */
    char *name;                   /* that thread's, or NULL */
    VEC(struct counter) counters; /* one for each event */
    VEC(struct presence) presences;
    bool is_late; /* it has only the probes, of a thread that began after the attach */
};

struct site_mode {
    bool inherit, on_exec, running;
};

/* `site` must be zeroed but for its place and its owner. */
void site_begin(struct site *site, size_t event_count);
/* Opens the event at `index`, in its group; false with errno set. */
bool site_open_counter(struct site *site, const event_list *events, size_t index,
                       struct site_mode mode);
/* The descriptor of the group that this event would join, or -1. */
int site_group_fd(const struct site *site, const event_list *events, size_t index);
/* Call it after opening the counters; false with errno set. */
bool site_open_presences(struct site *site, const event_list *events, struct site_mode mode);
void site_switch(struct site *site, bool on);
void site_read(struct site *site, const event_list *events);
/* Closes a late site whose thread has ended. From its next read on, `heir` has the counts. */
void site_retire(struct site *site, struct site *heir, const event_list *events,
                 struct closer *closer);
void site_close(struct site *site);

#endif
