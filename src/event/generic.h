/* The events that the kernel names the same on every machine: hardware, caches and software. */
#ifndef PERCH_EVENT_GENERIC_H
#define PERCH_EVENT_GENERIC_H

#include "event/event.h"

/* Newer than the oldest kernel headers that perch builds with. */
enum { SOFTWARE_CGROUP_SWITCHES = 11 };

struct tool_event {
    const char *name, *description;
};
extern const struct tool_event tool_events[TOOL_COUNT];

struct generic_event {
    uint32_t type;
    uint64_t config;
    char name[32];
    const char *alias; /* or NULL */
    char description[80];
};
typedef VEC(struct generic_event) generic_list;

/* Sets the type and config of `attr`. Reads no file. */
bool generic_find(const char *name, struct perf_event_attr *attr);
void generic_list_all(generic_list *events);

#endif
