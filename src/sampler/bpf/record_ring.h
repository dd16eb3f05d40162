/* Reads the ring that all CPUs' programs write to. libbpf's reader would not do: it goes on for as
 * long as records come, and does not tell whether it stopped at one that is still being written. */
#ifndef PERCH_SAMPLER_BPF_RECORD_RING_H
#define PERCH_SAMPLER_BPF_RECORD_RING_H

#include "base/cursor.h"
#include "base/error.h"

struct record_ring {
    uint64_t *read_to;
    const uint64_t *written_to; /* the records follow its page, and none wraps */
    size_t size;
};

bool record_ring_map(struct record_ring *ring, int fd, size_t size, struct error *error);
/* Accepts a zeroed ring. */
void record_ring_unmap(struct record_ring *ring);

typedef void ring_visitor(void *context, struct cursor record);

/* Visits the records that are there now. False if an unfinished one held some back. */
bool record_ring_drain(struct record_ring *ring, ring_visitor *visit, void *context);

#endif
