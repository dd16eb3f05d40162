#include "os/clock.h"

#include "os/windows/win32.h"

uint64_t clock_from_counter(uint64_t ticks) {
    LARGE_INTEGER frequency;
    QueryPerformanceFrequency(&frequency);
    uint64_t rate = (uint64_t)frequency.QuadPart;
    return ticks / rate * SECOND + ticks % rate * SECOND / rate;
}

uint64_t clock_monotonic(void) {
    LARGE_INTEGER ticks;
    QueryPerformanceCounter(&ticks);
    return clock_from_counter((uint64_t)ticks.QuadPart);
}

uint64_t clock_wall(void) {
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return wall_from_file_time((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime);
}

struct tm clock_calendar(uint64_t wall) {
    struct tm parts = {0};
    gmtime_s(&parts, &(time_t){(time_t)(wall / SECOND)});
    return parts;
}
