/* A hash map from 64-bit keys to values other than zero. A zeroed map is empty. */
#ifndef PERCH_BASE_MAP_H
#define PERCH_BASE_MAP_H

#include "base/prefetch.h"

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key, value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

static inline uint64_t map_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

/* The top bits of the product spread dense ids evenly, where the middle ones bunch them. */
static inline size_t map_home(const struct map *map, uint64_t key) {
    uint64_t mixed = (key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(mixed >> (64 - __builtin_ctzll(map->capacity)));
}

/* The key's entry, or the free one where it would go. The map must have room. */
static inline struct map_entry *map_probe(const struct map *map, uint64_t key) {
    size_t index = map_home(map, key);
    while (map->entries[index].value && map->entries[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

/* 0 if the key is absent. */
static inline uint64_t map_get(const struct map *map, uint64_t key) {
    return map->count ? map_probe(map, key)->value : 0;
}

/* A probe often runs on into the next cache line. */
static inline void map_prefetch(const struct map *map, uint64_t key) {
    if (!map->count)
        return;
    prefetch(&map->entries[map_home(map, key)]);
    prefetch(&map->entries[(map_home(map, key) + 3) & (map->capacity - 1)]);
}

void map_put(struct map *map, uint64_t key, uint64_t value);
/* The key's value, which becomes `fresh` if it had none. */
uint64_t map_get_or_put(struct map *map, uint64_t key, uint64_t fresh);
void map_remove(struct map *map, uint64_t key);
/* Empties it, and keeps its memory. */
void map_clear(struct map *map);
/* Leaves it empty and usable. */
void map_free(struct map *map);

static inline void *map_get_pointer(const struct map *map, uint64_t key) {
    return (void *)(uintptr_t)map_get(map, key);
}

static inline void map_put_pointer(struct map *map, uint64_t key, const void *pointer) {
    map_put(map, key, (uintptr_t)pointer);
}

static inline void *map_entry_pointer(const struct map_entry *entry) {
    return (void *)(uintptr_t)entry->value;
}

/* The first entry in use after `previous` (NULL to begin), or NULL. */
struct map_entry *map_next(const struct map *map, const struct map_entry *previous);

/* Declares `entry` for each entry in turn. Keys must not be added or removed meanwhile. */
#define map_each(entry, map) \
    for (struct map_entry * (entry) = map_next(map, NULL); (entry); (entry) = map_next(map, entry))

#endif
