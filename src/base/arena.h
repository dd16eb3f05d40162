/* Many small allocations that end together. A zeroed arena is empty; what it gives never moves. */
#ifndef PERCH_BASE_ARENA_H
#define PERCH_BASE_ARENA_H

#include "base/alloc.h"

struct arena {
    struct arena_block *newest;
    size_t used, size; /* of the newest block */
};

/* Zeroed, and aligned to 8 bytes. */
ALLOCATES void *arena_alloc(struct arena *arena, size_t size);
/* A copy with a NUL after it, aligned likewise. */
ALLOCATES void *arena_copy(struct arena *arena, const void *bytes, size_t size);
ALLOCATES char *arena_strdup(struct arena *arena, const char *text);
ALLOCATES PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
/* Leaves it empty and usable. */
void arena_free(struct arena *arena);

#endif
