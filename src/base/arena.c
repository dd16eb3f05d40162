#include "base/arena.h"

#include <stdint.h>
#include <string.h>

enum { SMALLEST_BLOCK = 1024, LARGEST_BLOCK = 256 * 1024 };

struct arena_block {
    struct arena_block *older;
    uint64_t bytes[];
};

static void add_block(struct arena *arena, size_t needed) {
    size_t doubled = MIN_OF(arena->size * 2 + SMALLEST_BLOCK, (size_t)LARGEST_BLOCK);
    size_t size = MAX_OF(doubled, needed);
    struct arena_block *block = xcalloc(1, sizeof *block + size);
    block->older = arena->newest;
    *arena = (struct arena){.newest = block, .size = size};
}

void *arena_alloc(struct arena *arena, size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (!arena->newest || size > arena->size - arena->used)
        add_block(arena, size);
    void *memory = (char *)arena->newest->bytes + arena->used;
    arena->used += size;
    return memory;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    void *copy = arena_alloc(arena, size + 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    char *copy = arena_strdup(arena, text);
    free(text);
    return copy;
}

void arena_free(struct arena *arena) {
    for (struct arena_block *block = arena->newest, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}
