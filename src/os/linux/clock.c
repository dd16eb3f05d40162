#include "os/clock.h"

#include <time.h>

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_monotonic(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_wall(void) {
    return read_clock(CLOCK_REALTIME);
}

struct tm clock_calendar(uint64_t wall) {
    struct tm parts = {0};
    gmtime_r(&(time_t){(time_t)(wall / SECOND)}, &parts);
    return parts;
}
