/* perf's events as a recording's. */
#ifndef PERCH_IMPORT_PERF_EVENTS_H
#define PERCH_IMPORT_PERF_EVENTS_H

#include "import/perf/header.h"

#define NOT_SAMPLED UINT32_MAX

struct perf_events {
    VEC(struct profile_event) described;
    /* For each of the header's, its index in `described`. An event that perf opened only to hear of
     * mappings and forks is NOT_SAMPLED. */
    u32_vec numbers;
};

/* The texts last as long as the header. */
struct perf_events perf_events_describe(struct perf_header *header);
void perf_events_free(struct perf_events *events);

#endif
