#include "sampler/bpf/record_ring.h"

#include "base/units.h"
#include "sampler/bpf/shared.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void) {
    return (size_t)getpagesize();
}

/* The ring repeats after its end. Mapped pages count as perch's memory, so no more of that is
 * mapped than one record can reach. */
static size_t mapped_size(size_t size) {
    return page_size() + size + MIN_OF(size, COPIED_STACK_LIMIT + MIB);
}

bool record_ring_map(struct record_ring *ring, int fd, size_t size, struct error *error) {
    void *ours = mmap(NULL, page_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    void *theirs = mmap(NULL, mapped_size(size), PROT_READ, MAP_SHARED, fd, (off_t)page_size());
    *ring = (struct record_ring){ours == MAP_FAILED ? NULL : ours,
                                 theirs == MAP_FAILED ? NULL : theirs, size};
    return (ring->read_to && ring->written_to) ||
           error_system(error, errno, "cannot map the BPF ring");
}

void record_ring_unmap(struct record_ring *ring) {
    if (ring->read_to)
        munmap(ring->read_to, page_size());
    if (ring->written_to)
        munmap((void *)ring->written_to, mapped_size(ring->size));
    *ring = (struct record_ring){0};
}

bool record_ring_drain(struct record_ring *ring, ring_visitor *visit, void *context) {
    const uint8_t *records = (const uint8_t *)ring->written_to + page_size();
    uint64_t end = __atomic_load_n(ring->written_to, __ATOMIC_ACQUIRE);
    for (uint64_t next = *ring->read_to; next < end;) {
        const uint8_t *header = records + (next & (ring->size - 1));
        uint32_t word = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);
        if (word & BPF_RINGBUF_BUSY_BIT)
            return false;
        uint32_t size = word & ~(uint32_t)BPF_RINGBUF_DISCARD_BIT;
        if (size == word)
            visit(context, cursor_over(header + BPF_RINGBUF_HDR_SZ, size));
        next += (BPF_RINGBUF_HDR_SZ + size + 7) & ~UINT64_C(7);
        __atomic_store_n(ring->read_to, next, __ATOMIC_RELEASE);
    }
    return true;
}
