#include "base/intern.h"

#include <stdbool.h>

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(const void *bytes, size_t size) {
    const uint8_t *next = bytes;
    uint64_t hash = mix(1, size);
    for (; size >= 8; next += 8, size -= 8) {
        uint64_t word;
        memcpy(&word, next, 8);
        hash = mix(hash, word);
    }
    uint64_t tail = 0;
    while (size--)
        tail = tail << 8 | next[size];
    return mix(hash, tail);
}

/* Keys whose hashes collide take the following map keys; `hash` is left at the first free one. */
static uint32_t find(const struct intern_table *table, const void *bytes, size_t size,
                     uint64_t *hash) {
    for (uint32_t id; (id = (uint32_t)map_get(&table->ids, *hash)); ++*hash) {
        struct interned key = intern_key(table, id);
        if (key.size == size && (!size || memcmp(key.bytes, bytes, size) == 0))
            return id;
    }
    return 0;
}

uint32_t intern_find(const struct intern_table *table, const void *bytes, size_t size) {
    uint64_t hash = hash_bytes(bytes, size);
    return find(table, bytes, size, &hash);
}

uint32_t intern_bytes(struct intern_table *table, const void *bytes, size_t size) {
    uint64_t hash = hash_bytes(bytes, size);
    uint32_t id = find(table, bytes, size, &hash);
    if (id)
        return id;
    vec_push(&table->keys, (struct interned){arena_copy(&table->arena, bytes, size), size});
    map_put(&table->ids, hash, table->keys.count);
    return intern_count(table);
}

uint32_t intern_text(struct intern_table *table, const char *text) {
    return intern_bytes(table, text, strlen(text));
}

void intern_table_free(struct intern_table *table) {
    arena_free(&table->arena);
    map_free(&table->ids);
    vec_free(&table->keys);
}
