/* pauses KILOBYTES PERIOD...: once a line comes in, prints how long a sample typically holds up a
 * program that has so much stack, for the sampler of each period. All is in nanoseconds. That is
 * far below the noise of its running time, so the gaps in a loop that reads the clock are timed.
 * The samplers run at once, so that they share the noise, and their periods tell their gaps apart.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SAMPLES = 1000, GAP_LIMIT = 1 << 17, FRAME_SIZE = 1000, SAMPLER_LIMIT = 4 };
enum { JITTER = 15000, LEAST_GAP = 1500, PATIENCE_SECONDS = 30 };

struct sampler {
    int64_t period, pauses[SAMPLES];
    int count;
};

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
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

__attribute__((noinline)) static int descend(long depth, struct sampler *samplers) {
    char frame[FRAME_SIZE];
    memset(frame, 1, sizeof frame);
    __asm__ volatile("" : : "r"(frame) : "memory");
    int timed = depth > 1 ? descend(depth - 1, samplers) : time_gaps(samplers);
    __asm__ volatile("" : : "r"(frame) : "memory");
    return timed;
}

int main(int argc, char **argv) {
    static struct sampler samplers[SAMPLER_LIMIT + 1];
    if (argc < 3 || argc - 2 > SAMPLER_LIMIT)
        return 2;
    for (int i = 2; i < argc; i++)
        samplers[i - 2].period = strtol(argv[i], NULL, 10);
    getchar();
    if (!descend(strtol(argv[1], NULL, 10), samplers))
        return 1;
    for (struct sampler *sampler = samplers; sampler->period; sampler++) {
        qsort(sampler->pauses, SAMPLES, sizeof *sampler->pauses, ascending);
        printf("%lld\n", (long long)sampler->pauses[SAMPLES / 2]);
    }
    return 0;
}
