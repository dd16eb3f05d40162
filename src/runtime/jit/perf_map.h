/* Follows /tmp/perf-PID.map. Its lines have no times, so each gets the span between the last look
 * at the file that did not show it and the first that did. */
#ifndef PERCH_RUNTIME_JIT_PERF_MAP_H
#define PERCH_RUNTIME_JIT_PERF_MAP_H

#include "os/process_view.h"
#include "runtime/jit/timeline.h"

enum { MAP_PATH_SIZE = 32, MAP_TAIL_SIZE = 256 };

struct perf_map {
    struct timeline timeline;
    char path[MAP_PATH_SIZE];
    char *refusal;      /* why the file that is there is not used; or NULL */
    uint64_t bad_lines; /* those that were of no use */
    bool last_line_cut; /* at the last perf_map_conclude */
    bool lagging;       /* the caller's to set: lines come long after their code */

    int fd;
    struct file_facts facts;
    uint64_t born; /* see file_birth_time */
    uint64_t offset, looked_at, grew_at;
    uint64_t recording_start;
    struct buffer line; /* the start of one whose end has not come */
    bool skipping;      /* the rest of a line that is too long */
    struct piece line_times;
    uint8_t tail[MAP_TAIL_SIZE]; /* tells a file that was written anew from one that grew */
    size_t tail_size;
    uint64_t bad_bytes;
};

/* `recording_start` is 0 unless the process was running already. */
void perf_map_init(struct perf_map *map, const struct process_view *view, uint64_t recording_start);
/* Reads what is new. With `reopen`, also notices that the file was replaced by another. */
void perf_map_poll(struct perf_map *map, struct process_view *view, bool reopen);
/* Makes what can be made of a last line that has no end. */
void perf_map_conclude(struct perf_map *map);
void perf_map_free(struct perf_map *map);

#endif
