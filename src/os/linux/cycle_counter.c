#include "os/cycle_counter.h"

#include "os/clock.h"

#if defined(__x86_64__)
static uint64_t read_ticks(void) {
    return __builtin_ia32_rdtsc();
}
#else
static uint64_t read_ticks(void) {
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}
#endif

struct counter_reading counter_read(void) {
    enum { TRIES = 4 };
    struct counter_reading best = {0};
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        uint64_t before = clock_monotonic(), ticks = read_ticks();
        uint64_t taken = clock_monotonic() - before;
        if (taken < shortest) {
            shortest = taken;
            best = (struct counter_reading){ticks, before + taken / 2};
        }
    }
    return best;
}

uint64_t counter_to_time(struct counter_reading first, struct counter_reading second,
                         uint64_t ticks) {
    double rate = (double)(second.time - first.time) / (double)(second.ticks - first.ticks);
    double time = (double)second.time + rate * (double)(int64_t)(ticks - second.ticks);
    return time > 0 && time < (double)INT64_MAX ? (uint64_t)time : 0;
}
