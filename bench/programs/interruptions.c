/* interruptions signal|stop DEPTH: prints what one sample typically costs a program that is so many
 * frames deep, in nanoseconds. Such costs are far below the noise of its running time, so they are
 * timed one by one. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SAMPLES = 100, FRAME_SIZE = 200, SPIN = 200000, PATIENCE_SECONDS = 60 };

typedef int64_t measure(void);

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t longest_gap(void) {
    int64_t longest = 0;
    for (int64_t last = now(), end = last + SPIN, next; last < end; last = next) {
        next = now();
        longest = next - last > longest ? next - last : longest;
    }
    return longest;
}

/* Holds SIGPROF back, behind the profiler's back, and times its delivery, handler and return. */
static int64_t time_signal(void) {
    const uint64_t profiling = UINT64_C(1) << (SIGPROF - 1);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &profiling, NULL, sizeof profiling);
    for (uint64_t pending = 0; !(pending & profiling);) {
        longest_gap();
        syscall(SYS_rt_sigpending, &pending, sizeof pending);
    }
    int64_t start = now();
    syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &profiling, NULL, sizeof profiling);
    return now() - start;
}

static long count_stops(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

/* On a busy machine, this takes in the wait for a CPU after the stop. */
static int64_t time_stop(void) {
    for (long before = count_stops();;) {
        int64_t gap = longest_gap();
        if (count_stops() != before)
            return gap;
    }
}

static int ascending(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static int64_t median_of(measure *time_one) {
    static int64_t times[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        times[i] = time_one();
    qsort(times, SAMPLES, sizeof *times, ascending);
    return times[SAMPLES / 2];
}

__attribute__((noinline)) static int64_t descend(long depth, measure *time_one) {
    volatile char frame[FRAME_SIZE];
    frame[0] = 0;
    int64_t time = depth > 0 ? descend(depth - 1, time_one) : median_of(time_one);
    return time + frame[0];
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    alarm(PATIENCE_SECONDS); /* without a profiler, it would wait for ever */
    measure *time_one = strcmp(argv[1], "signal") == 0 ? time_signal : time_stop;
    printf("%lld\n", (long long)descend(strtol(argv[2], NULL, 10), time_one));
    return 0;
}
