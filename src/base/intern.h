/* Gives equal byte strings equal ids, counted from 1 in order of arrival. A zeroed table is empty.
 * A struct can be a key if it has no padding. */
#ifndef PERCH_BASE_INTERN_H
#define PERCH_BASE_INTERN_H

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

struct interned {
    const void *bytes; /* followed by a NUL, aligned to 8 bytes, and fixed until the table ends */
    size_t size;
};

struct intern_table {
    struct arena arena;
    struct map ids; /* by hash */
    VEC(struct interned) keys;
};

uint32_t intern_bytes(struct intern_table *table, const void *bytes, size_t size);
uint32_t intern_text(struct intern_table *table, const char *text);
/* 0 if these bytes have no id. */
uint32_t intern_find(const struct intern_table *table, const void *bytes, size_t size);
/* Leaves it empty and usable. */
void intern_table_free(struct intern_table *table);

static inline uint32_t intern_count(const struct intern_table *table) {
    return (uint32_t)table->keys.count;
}

static inline struct interned intern_key(const struct intern_table *table, uint32_t id) {
    return table->keys.items[id - 1];
}

uint64_t hash_bytes(const void *bytes, size_t size);

#endif
