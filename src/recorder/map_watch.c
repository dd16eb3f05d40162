#include "recorder/map_watch.h"

#include "base/intern.h"
#include "base/text.h"
#include "base/units.h"

/* No longer than the recorder keeps a file that nobody maps. */
#define MEMORY_SPAN (20 * SECOND)

static bool is_new_file(struct map_watch *watch, const struct raw_event *event) {
    const struct raw_map *map = &event->map;
    if (event->time > watch->seen_since + MEMORY_SPAN) {
        map_free(&watch->seen);
        watch->seen_since = event->time;
    }
    const uint64_t parts[] = {hash_bytes(map->path, strlen(map->path)),
                              hash_bytes(map->build_id, map->build_id_size), map->inode};
    size_t known = watch->seen.count;
    map_put(&watch->seen, hash_bytes(parts, sizeof parts), 1);
    return watch->seen.count > known;
}

static bool is_made_code(const char *path) {
    return !*path || text_starts_with(path, "[anon") || text_starts_with(path, "/memfd:") ||
           text_starts_with(path, "/dev/zero");
}

static void take(struct raw_sink *sink, const struct raw_event *event) {
    struct map_watch *watch = CONTAINER_OF(sink, struct map_watch, sink);
    if (event->kind == RAW_MAP && (is_made_code(event->map.path) || is_new_file(watch, event)))
        watch->urgent_time = MAX_OF(watch->urgent_time, event->time);
    raw_emit(watch->next, event);
}

static void forget(struct raw_sink *sink) {
    struct map_watch *watch = CONTAINER_OF(sink, struct map_watch, sink);
    map_free(&watch->seen);
    watch->next->forget(watch->next);
}

void map_watch_init(struct map_watch *watch, struct raw_sink *next) {
    *watch = (struct map_watch){{take, forget}, next};
}

void map_watch_free(struct map_watch *watch) {
    map_free(&watch->seen);
}
