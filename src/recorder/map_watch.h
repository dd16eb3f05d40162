/* Looks at events on their way to a queue for mappings that must be dealt with while their process
 * is still there: a file that has not been seen lately, or code that a runtime has made. */
#ifndef PERCH_RECORDER_MAP_WATCH_H
#define PERCH_RECORDER_MAP_WATCH_H

#include "base/map.h"
#include "sampler/raw_event.h"

struct map_watch {
    struct raw_sink sink, *next;
    struct map seen;
    uint64_t seen_since;
    uint64_t urgent_time; /* of the last such mapping */
};

void map_watch_init(struct map_watch *watch, struct raw_sink *next);
void map_watch_free(struct map_watch *watch);

#endif
