/* Profiles one phase of itself with libperch, into the file that the first argument names. */
#include "burn.h"

#include <perch/perch.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

FRAME void spin(void) {
    for (int step = 0; step < 1000000000; step++)
        __asm__ volatile("");
}

#define PHASE(name)         \
    FRAME void name(void) { \
        spin();             \
        NO_TAIL_CALL();     \
    }

PHASE(before)
PHASE(during)
PHASE(after)

int main(int argc, char **argv) {
    int thread = perch_thread_id();
    struct perch_options options = {.size = sizeof options, .output = argv[1]};
    if (argc > 2 && strcmp(argv[2], "thread") == 0) {
        options.threads = &thread;
        options.thread_count = 1;
    }
    SetLastError(ERROR_CAN_NOT_COMPLETE);
    struct perch *profiler = perch_open(&options);
    if (!profiler) {
        puts(perch_last_error());
        return 1;
    }
    int failed = GetLastError() != ERROR_CAN_NOT_COMPLETE;
    before();
    failed |= perch_start(profiler);
    during();
    failed |= perch_stop(profiler);
    after();
    failed |= perch_save(profiler);
    return failed | perch_close(profiler);
}
