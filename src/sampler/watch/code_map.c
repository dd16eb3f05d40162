#include "sampler/watch/code_map.h"

#include "base/intern.h"
#include "os/clock.h"
#include "os/file.h"
#include "sampler/proc_scan.h"

#include <time.h>

enum { READING_SHARE = 40 };

struct comparison {
    struct raw_sink sink, *out;
    const struct map *before;
    struct map now;
    bool just_mapped;
};

static void take_mapping(struct raw_sink *sink, const struct raw_event *event) {
    struct comparison *comparison = CONTAINER_OF(sink, struct comparison, sink);
    const struct raw_map *map = &event->map;
    uint64_t numbers[] = {map->start, map->size, map->file_offset, map->inode};
    /* An inode says it all, and still does once the path has gained " (deleted)". */
    uint64_t hash = hash_bytes(numbers, sizeof numbers) +
                    (map->inode ? 0 : hash_bytes(map->path, strlen(map->path)));
    map_put(&comparison->now, hash, true);
    struct raw_event news = *event;
    news.was_running = !comparison->just_mapped;
    if (!map_get(comparison->before, hash))
        raw_emit(comparison->out, &news);
}

void code_map_take(struct code_map *code, int pid, char *listing, uint64_t time, bool just_mapped,
                   struct raw_sink *sink) {
    struct comparison comparison = {{take_mapping}, sink, &code->known, {0}, just_mapped};
    scan_mappings_text(listing, pid, time, &comparison.sink);
    map_free(&code->known);
    code->known = comparison.now;
}

static uint64_t own_cpu_time(void) {
    struct timespec used = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
}

char *code_map_read(struct code_map *code, int pid, int tid) {
    uint64_t now = clock_monotonic();
    if (now < code->read_next)
        return NULL;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/maps", pid, tid);
    struct buffer listing = {0};
    uint64_t before = own_cpu_time();
    bool found = file_read(path, 256 * MIB, &listing, NULL) && listing.count;
    code->read_next = now + (own_cpu_time() - before) * READING_SHARE;
    if (found)
        return buffer_text(&listing);
    vec_free(&listing);
    return NULL;
}

void code_map_clear(struct code_map *code) {
    map_free(&code->known);
    code->read_next = 0;
}
