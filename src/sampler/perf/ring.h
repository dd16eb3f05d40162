/* One CPU's ring of perf records. It belongs to an idle event of perch's own, so that it outlives
 * every profiled thread; the real events are pointed at it. */
#ifndef PERCH_SAMPLER_PERF_RING_H
#define PERCH_SAMPLER_PERF_RING_H

#include "sampler/perf/records.h"

struct ring {
    int fd; /* readable once `wake_size` bytes have come in */
    struct perf_event_mmap_page *page;
    size_t size;
};

/* An event that counts nothing, on perch's clock, and that anyone may open on their own threads. */
struct perf_event_attr ring_idle_attr(void);

/* `size` is a power of two, in whole pages. False with errno set; the ring is then zeroed. */
bool ring_open(struct ring *ring, int cpu, size_t size, size_t wake_size);
/* Accepts a zeroed ring. */
void ring_close(struct ring *ring);

/* Whether a record of this size may have found no room. */
bool ring_is_full(const struct ring *ring, size_t record_size);

typedef void record_visitor(void *context, const struct perf_record *record);

enum { RING_RECORD_LIMIT = 1 << 16, RING_USUAL_RECORD = 512 };

/* Visits the records that are there now. `spare` has room for one that wraps around the end. */
void ring_drain(struct ring *ring, uint64_t *spare, record_visitor *visit, void *context);

#endif
