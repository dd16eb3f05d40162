#include "sampler/perf/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct perf_event_attr ring_idle_attr(void) {
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static size_t mapped_size(size_t size) {
    return size + (size_t)getpagesize();
}

bool ring_open(struct ring *ring, int cpu, size_t size, size_t wake_size) {
    *ring = (struct ring){0};
    struct perf_event_attr attr = ring_idle_attr();
    attr.watermark = 1;
    attr.wakeup_watermark = (uint32_t)wake_size;
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return false;
    void *memory = mmap(NULL, mapped_size(size), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        int errnum = errno;
        close(fd);
        errno = errnum;
        return false;
    }
    *ring = (struct ring){fd, memory, size};
    return true;
}

void ring_close(struct ring *ring) {
    if (!ring->page)
        return;
    munmap(ring->page, mapped_size(ring->size));
    close(ring->fd);
    *ring = (struct ring){0};
}

bool ring_is_full(const struct ring *ring, size_t record_size) {
    uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    return head - ring->page->data_tail + record_size > ring->size;
}

void ring_drain(struct ring *ring, uint64_t *spare, record_visitor *visit, void *context) {
    const uint8_t *data = (const uint8_t *)ring->page + getpagesize();
    uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = ring->page->data_tail; tail < head;) {
        size_t offset = tail & (ring->size - 1), before_end = ring->size - offset;
        const void *bytes = data + offset;
        size_t size = ((const struct perf_event_header *)bytes)->size;
        if (size > before_end) {
            memcpy(spare, bytes, before_end);
            memcpy((uint8_t *)spare + before_end, data, size - before_end);
            bytes = spare;
        }
        struct cursor cursor = cursor_over(bytes, size);
        struct perf_record record;
        if (perf_record_next(&cursor, &record))
            visit(context, &record);
        tail = size ? tail + size : head;
        __atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
    }
}
