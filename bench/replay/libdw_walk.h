/* libdw's own unwinder, as perf uses it, on stack copies. It keeps its tables from walk to walk. */
#ifndef PERCH_BENCH_REPLAY_LIBDW_WALK_H
#define PERCH_BENCH_REPLAY_LIBDW_WALK_H

#include "recorder/tasks.h"

struct libdw_walker;

/* For the files that `process` maps. NULL if libdw refuses them. */
struct libdw_walker *libdw_walker_new(const struct process *process);
void libdw_walker_free(struct libdw_walker *walker);
/* The pc of each frame, leaf first. They last until the next walk. */
const u64_vec *libdw_walk(struct libdw_walker *walker, const struct raw_sample *sample);

#endif
