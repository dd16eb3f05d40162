#include "base/map.h"

#include "base/alloc.h"

#include <string.h>

static void make_room(struct map *map) {
    if (map->entries && map->count * 3 < map->capacity * 2)
        return;
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = xcalloc(map->capacity, sizeof *map->entries);
    map_each (entry, &old)
        *map_probe(map, entry->key) = *entry;
    free(old.entries);
}

static struct map_entry *claim(struct map *map, uint64_t key, uint64_t fresh) {
    make_room(map);
    struct map_entry *entry = map_probe(map, key);
    if (!entry->value) {
        *entry = (struct map_entry){key, fresh};
        map->count++;
    }
    return entry;
}

void map_put(struct map *map, uint64_t key, uint64_t value) {
    claim(map, key, value)->value = value;
}

uint64_t map_get_or_put(struct map *map, uint64_t key, uint64_t fresh) {
    return claim(map, key, fresh)->value;
}

/* Later entries of the run move back into the hole, so that no tombstones build up. */
void map_remove(struct map *map, uint64_t key) {
    if (!map_get(map, key))
        return;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(map_probe(map, key) - map->entries);
    for (size_t next = (hole + 1) & mask; map->entries[next].value; next = (next + 1) & mask) {
        size_t home = map_home(map, map->entries[next].key);
        if (((next - home) & mask) >= ((next - hole) & mask)) {
            map->entries[hole] = map->entries[next];
            hole = next;
        }
    }
    map->entries[hole].value = 0;
    map->count--;
}

void map_clear(struct map *map) {
    if (map->count)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

void map_free(struct map *map) {
    free(map->entries);
    *map = (struct map){0};
}

struct map_entry *map_next(const struct map *map, const struct map_entry *previous) {
    size_t index = previous ? (size_t)(previous - map->entries) + 1 : 0;
    for (; index < map->capacity; index++)
        if (map->entries[index].value)
            return &map->entries[index];
    return NULL;
}
