/* interruptions DEPTH: reads the clock in a loop, that many frames deep, and prints how long it was
 * typically kept from that, in nanoseconds: the median over the kernel's ticks of the longest gap
 * in each. Such costs are far below the noise of a program's running time. It prints 0 if the
 * machine is too busy to tell. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TICKS = 100, DESCHEDULED = 500000, FRAME_SIZE = 200 };

static int64_t nanoseconds(struct timespec time) {
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return nanoseconds(time);
}

static int64_t longest_gap(int64_t span) {
    int64_t longest = 0;
    for (int64_t last = now(), end = last + span, next; last < end; last = next) {
        next = now();
        longest = next - last > longest ? next - last : longest;
    }
    return longest;
}

static int ascending(const void *a, const void *b) {
    return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

static int64_t typical_gap(void) {
    static int64_t gaps[TICKS];
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    int count = 0;
    for (int tries = 0; count < TICKS && tries < 4 * TICKS; tries++) {
        gaps[count] = longest_gap(nanoseconds(tick));
        count += gaps[count] < DESCHEDULED;
    }
    qsort(gaps, (size_t)count, sizeof *gaps, ascending);
    return count < TICKS / 5 ? 0 : gaps[count / 2];
}

__attribute__((noinline)) static int64_t descend(long depth) {
    volatile char frame[FRAME_SIZE];
    frame[0] = 0;
    int64_t gap = depth > 0 ? descend(depth - 1) : typical_gap();
    return gap + frame[0];
}

int main(int argc, char **argv) {
    printf("%lld\n", (long long)descend(argc > 1 ? strtol(argv[1], NULL, 10) : 0));
    return 0;
}
