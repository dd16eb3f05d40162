/* pauses KILOBYTES PERIOD...: once a line comes in, prints how long a sample typically holds up a
 * program that has so much stack, for the sampler of each period, and then how long it takes just
 * to copy so much. All is in nanoseconds. That is far below the noise of its running time, so the
 * gaps in a loop that reads the clock are timed. The samplers run at once, so that they share the
 * noise, and their periods tell their gaps apart. With no period, it prints the percentage of its
 * time on the CPU that went to gaps. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SAMPLES = 400, GAP_LIMIT = 1 << 17, FRAME_SIZE = 1000, SAMPLER_LIMIT = 4 };
enum { JITTER = 10000, LEAST_GAP = 1500, PATIENCE_SECONDS = 30 };

enum { RING_SIZE = 16 << 20, SHARE_SECONDS = 1 };

struct sampler {
    int64_t period, pauses[SAMPLES];
    int count;
};

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

static int ascending(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static int has_gap_at(const int64_t *starts, int count, int64_t time) {
    while (count > 0 && starts[count - 1] > time + JITTER)
        count--;
    return count > 0 && starts[count - 1] > time - JITTER;
}

/* Whether every sampler has enough. */
static int note_gap(struct sampler *samplers, int64_t start, int64_t length) {
    static int64_t starts[GAP_LIMIT];
    static int count;
    int enough = 1;
    for (struct sampler *sampler = samplers; sampler->period; sampler++) {
        if (has_gap_at(starts, count, start - sampler->period) &&
            has_gap_at(starts, count, start - 2 * sampler->period))
            sampler->pauses[sampler->count++ % SAMPLES] = length;
        enough &= sampler->count >= SAMPLES;
    }
    count %= GAP_LIMIT;
    starts[count++] = start;
    return enough;
}

static int time_gaps(struct sampler *samplers) {
    for (int64_t last = now(), end = last + PATIENCE_SECONDS * INT64_C(1000000000); last < end;) {
        int64_t next = now();
        if (next - last >= LEAST_GAP && note_gap(samplers, last, next - last))
            return 1;
        last = next - last >= LEAST_GAP ? now() : next;
    }
    return 0;
}

static int print_lost_share(void) {
    int64_t began = read_clock(CLOCK_THREAD_CPUTIME_ID), useful = 0;
    for (int64_t last = now(), next; useful < SHARE_SECONDS * INT64_C(1000000000); last = next) {
        next = now();
        useful += next - last < LEAST_GAP ? next - last : 0;
    }
    int64_t used = read_clock(CLOCK_THREAD_CPUTIME_ID) - began;
    return printf("%f\n", 100 * (double)(used - useful) / (double)used) > 0;
}

static int64_t median_of(int64_t *times) {
    qsort(times, SAMPLES, sizeof *times, ascending);
    return times[SAMPLES / 2];
}

static int64_t time_copy(size_t size, int64_t period) {
    static char ring[RING_SIZE];
    static int64_t times[SAMPLES];
    memset(ring, 1, sizeof ring);
    for (size_t i = 0; i < SAMPLES; i++) {
        int64_t start = now();
        for (int64_t due = start + period; start < due;)
            start = now();
        memcpy(ring + size * (1 + i % (RING_SIZE / size - 1)), ring, size);
        __asm__ volatile("" : : "r"(ring) : "memory");
        times[i] = now() - start;
    }
    return median_of(times);
}

__attribute__((noinline)) static int descend(long depth, struct sampler *samplers) {
    char frame[FRAME_SIZE];
    memset(frame, 1, sizeof frame);
    __asm__ volatile("" : : "r"(frame) : "memory");
    int timed = depth > 1          ? descend(depth - 1, samplers)
                : samplers->period ? time_gaps(samplers)
                                   : print_lost_share();
    __asm__ volatile("" : : "r"(frame) : "memory");
    return timed;
}

int main(int argc, char **argv) {
    static struct sampler samplers[SAMPLER_LIMIT + 1];
    if (argc < 2 || argc - 2 > SAMPLER_LIMIT)
        return 2;
    for (int i = 2; i < argc; i++)
        samplers[i - 2].period = strtol(argv[i], NULL, 10);
    getchar();
    long kilobytes = strtol(argv[1], NULL, 10);
    if (kilobytes < 1 || !descend(kilobytes, samplers))
        return 1;
    for (struct sampler *sampler = samplers; sampler->period; sampler++)
        printf("%lld\n", (long long)median_of(sampler->pauses));
    if (samplers->period)
        printf("%lld\n", (long long)time_copy(kilobytes * FRAME_SIZE, samplers->period));
    return 0;
}
