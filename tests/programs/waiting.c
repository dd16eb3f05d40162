/* Programs that wait for known times. */
#include "scenario.h"

#include <unistd.h>

FRAME void computes(void) {
    BURN(0.5);
}

FRAME void sleeps(void) {
    if (nanosleep(&(struct timespec){1, 500000000}, NULL) != 0)
        puts("woken");
}

FRAME void quarter_busy(void) {
    computes();
    sleeps();
    NO_TAIL_CALL();
}

static double wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define NAP(name, microseconds)        \
    FRAME double name(void) {          \
        double start = wall_seconds(); \
        usleep(microseconds);          \
        return wall_seconds() - start; \
    }

NAP(short_nap, 300)
NAP(long_nap, 1500)

/* Prints how long each kind took. */
FRAME void naps(void) {
    double short_time = 0, long_time = 0;
    for (int i = 0; i < 1200; i++) {
        short_time += short_nap();
        long_time += long_nap();
    }
    printf("%f %f\n", short_time, long_time);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {
        {"quarter_busy", quarter_busy}, {"naps", naps}, {0}};
    RUN_SCENARIO(scenarios, argc, argv);
}
