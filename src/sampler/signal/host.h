/* perch's side of the agent: the library and the area as files without names, which programs reach
 * through perch's /proc folder. */
#ifndef PERCH_SAMPLER_SIGNAL_HOST_H
#define PERCH_SAMPLER_SIGNAL_HOST_H

#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"
#include "sampler/raw_event.h"
#include "sampler/signal/area.h"

struct agent_host {
    int agent_fd, area_fd;
    struct area *area; /* profiled programs can write anything into it */
    size_t group_count;
    char agent_path[AREA_PATH_SIZE];
    uint64_t agent_inode;
};

/* `size` is that of the area, or 0 for one that suits the machine. Close it after a failure too. */
bool agent_host_open(struct agent_host *host, uint64_t size, struct error *error);
/* Adds the entries that make a command load the agent. */
void agent_host_announce(const struct agent_host *host, string_vec *environment);
/* Whether the mapping is of the agent. */
bool agent_host_holds(const struct agent_host *host, const struct raw_map *map);
/* Gives `take` a copy of each complete record from before `time`, in order, and its bytes. */
void agent_host_drain(struct agent_host *host, uint64_t time,
                      void (*take)(void *context, const struct record *record, struct cursor bytes),
                      void *context);
/* Waits briefly for programs that are about to load the agent, as they would complain without. */
void agent_host_close(struct agent_host *host);

#endif
