#include "sampler/proc_scan.h"

#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "os/file.h"
#include "os/proc.h"

#define MAPS_SIZE_LIMIT (256 * MIB)

static char *next_line(char **rest) {
    return *rest && **rest ? strsep(rest, "\n") : NULL;
}

static char *skip_field(char *text) {
    text += strspn(text, " ");
    return text + strcspn(text, " ");
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static bool parse_mapping(char *line, struct raw_map *map) {
    *map = (struct raw_map){.start = strtoull(line, &line, 16)};
    if (*line != '-')
        return false;
    map->size = strtoull(line + 1, &line, 16) - map->start;
    if (strlen(line) < 5 || line[3] != 'x')
        return false;
    map->file_offset = strtoull(line + 5, &line, 16);
    map->device = strtoull(line, &line, 16) << 32;
    map->device |= strtoull(line + (*line == ':'), &line, 16);
    map->inode = strtoull(line, &line, 10);
    map->path = line + strspn(line, " ");
    return true;
}

/* A main thread that has exited shows no mappings, so the others are asked. */
static bool read_maps(int pid, struct buffer *maps) {
    int_vec tids = {0};
    vec_push(&tids, pid);
    for (size_t i = 0; i < tids.count && !maps->count; i++) {
        char *path = xasprintf("/proc/%d/task/%d/maps", pid, tids.items[i]);
        if (file_read(path, MAPS_SIZE_LIMIT, maps, NULL) && !maps->count && i == 0)
            proc_list_threads(pid, &tids);
        free(path);
    }
    vec_free(&tids);
    return maps->count;
}

void scan_mappings_text(char *text, int pid, uint64_t time, struct raw_sink *sink) {
    struct raw_event event = {.kind = RAW_MAP,
                              .pid = (uint32_t)pid,
                              .tid = (uint32_t)pid,
                              .time = time,
                              .was_running = true};
    for (char *line; (line = next_line(&text));)
        if (parse_mapping(line, &event.map))
            raw_emit(sink, &event);
}

bool scan_mappings(int pid, uint64_t time, struct raw_sink *sink) {
    struct buffer maps = {0};
    bool readable = read_maps(pid, &maps);
    scan_mappings_text(buffer_text(&maps), pid, time, sink);
    vec_free(&maps);
    return readable;
}

static void scan_name(enum raw_kind kind, int pid, int tid, uint64_t time, struct raw_sink *sink) {
    char *name = proc_thread_name(pid, tid);
    if (name)
        raw_emit(sink, &(struct raw_event){kind, (uint32_t)pid, (uint32_t)tid, NO_CPU, time, true,
                                           .text = name});
    free(name);
}

void scan_tasks(const task_list *tasks, uint64_t time, struct raw_sink *sink) {
    struct map scanned = {0};
    vec_each (task, tasks) {
        if (!map_get(&scanned, (uint64_t)task->pid)) {
            map_put(&scanned, (uint64_t)task->pid, true);
            scan_name(RAW_EXEC, task->pid, task->pid, time, sink);
            scan_mappings(task->pid, time, sink);
        }
        scan_name(RAW_RENAME, task->pid, task->tid, time, sink);
    }
    map_free(&scanned);
}

/* NAME SIZE USERS DEPENDENTS STATE ADDRESS */
void scan_kernel_modules(uint64_t time, struct raw_sink *sink) {
    struct buffer modules = {0};
    file_read("/proc/modules", MAPS_SIZE_LIMIT, &modules, NULL);
    for (char *rest = buffer_text(&modules), *line; (line = next_line(&rest));) {
        char *name = xasprintf("[%.*s]", (int)strcspn(line, " "), line);
        struct raw_map map = {.path = name, .in_kernel = true};
        map.size = strtoull(skip_field(line), &line, 10);
        map.start = strtoull(skip_field(skip_field(skip_field(line))), NULL, 16);
        if (map.start)
            raw_emit(sink, &(struct raw_event){.kind = RAW_MAP, .time = time, .map = map});
        free(name);
    }
    vec_free(&modules);
}
