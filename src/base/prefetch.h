#ifndef PERCH_BASE_PREFETCH_H
#define PERCH_BASE_PREFETCH_H

#include <stddef.h>

enum {
    CACHE_LINE_SIZE = 64,
    /* How many items ahead a tight loop asks. Processors drop requests that come many more at once.
     */
    PREFETCH_DISTANCE = 32,
};

/* Starts to load memory that will soon be read. Several loads then wait together, and not in turn.
 * GCC drops calls of a function that only prefetches, unless it seems to do something else. */
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

static inline void prefetch_bytes(const void *start, size_t size) {
    for (size_t offset = 0; offset < size; offset += CACHE_LINE_SIZE)
        prefetch((const char *)start + offset);
    if (size) /* they need not begin a cache line */
        prefetch((const char *)start + size - 1);
}

#define PREFETCH(object) prefetch_bytes(object, sizeof *(object))

#endif
