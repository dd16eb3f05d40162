/* Control groups, in the hierarchy that perf events use: v1's perf_event if mounted, else v2. */
#ifndef PERCH_EVENT_CGROUP_H
#define PERCH_EVENT_CGROUP_H

#include "base/error.h"
#include "base/vec.h"

/* Where that hierarchy is, for the caller to free; or NULL. */
char *cgroup_find_mount(void);
/* The folder of `name`, which is a full path or relative to the mount; for the caller to free. */
char *cgroup_find(const char *name, struct error *error);
/* A descriptor of that folder, or -1. */
int cgroup_open(const char *folder, struct error *error);
/* Adds the threads in a cgroup and in those below it. */
void cgroup_list_threads(const char *folder, int_vec *tids);

#endif
