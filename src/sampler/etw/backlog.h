/* Copies of records, until they can be taken in order of time. Each CPU fills a buffer of its own,
 * so a thread's start may arrive after its samples. A zeroed backlog is empty. */
#ifndef PERCH_SAMPLER_ETW_BACKLOG_H
#define PERCH_SAMPLER_ETW_BACKLOG_H

#include "sampler/etw/events.h"

struct etw_kept_record {
    struct etw_record record; /* owns its payload */
    uint64_t time, number;
};

struct etw_backlog {
    VEC(struct etw_kept_record) records;
    uint64_t added, bytes;
    uint64_t dropped; /* for want of room */
};

typedef void etw_record_visitor(void *context, const struct etw_record *record, uint64_t time);

void etw_backlog_add(struct etw_backlog *backlog, const struct etw_record *record, uint64_t time);
/* Moves those before `time` to the empty `taken`, unsorted. Quick, for use under a lock. */
void etw_backlog_split(struct etw_backlog *backlog, uint64_t time, struct etw_backlog *taken);
/* Visits them all in order, unless `visit` is NULL, and leaves it empty. */
void etw_backlog_drain(struct etw_backlog *backlog, etw_record_visitor *visit, void *context);

#endif
