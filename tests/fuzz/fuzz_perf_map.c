/* A perf map that grows by one part between looks. */
#include "pieces.h"

#include "runtime/jit/perf_map.h"

void fuzz(struct cursor input) {
    struct process_view view = {.root = -1};
    struct perf_map map;
    perf_map_init(&map, &view, 0);
    map.fd = fuzz_descriptor((struct cursor){0});
    while (input.left) {
        fuzz_append(map.fd, fuzz_next_part(&input));
        perf_map_poll(&map, &view, false);
    }
    perf_map_conclude(&map);
    check_pieces(&map.timeline);
    perf_map_free(&map);
}
