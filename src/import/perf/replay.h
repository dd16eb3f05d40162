/* The kernel's records in a perf.data file, as the raw events that a sampler would have given. */
#ifndef PERCH_IMPORT_PERF_REPLAY_H
#define PERCH_IMPORT_PERF_REPLAY_H

#include "import/perf/events.h"
#include "import/perf/local_code.h"

/* The kernel tells of loss as it happens, and newer perfs add each event's own count at the end. */
struct event_loss {
    uint64_t told, counted;
};

/* The caller sets the first six members, and zeroes the rest. */
struct replay {
    const struct perf_header *header;
    const struct perf_events *events;
    const struct local_kernel *kernel;
    struct perf_dates dates;
    struct raw_sink *sink;
    struct allowance *allowance;

    uint64_t latest; /* of the times so far */
    uint64_t malformed;
    bool saw_kernel_code, saw_jitdump;
    VEC(struct event_loss) losses; /* for each of the header's events */
    struct map counter_values;
    struct map mapping_counts; /* by pid */
};

void replay_begin(struct replay *replay);
void replay_record(struct replay *replay, const struct perf_record *record);
/* Emits the tallies and notes that are due, and frees the replay's own members. */
void replay_end(struct replay *replay);

#endif
