/* Known amounts of CPU time, for programs whose true profile the tests know. */
#ifndef PERCH_TESTS_BURN_H
#define PERCH_TESTS_BURN_H

#include <time.h>

/* A function that stays a frame of its own, under its own name. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* After a call, keeps it from becoming a jump. */
#define NO_TAIL_CALL() __asm__ volatile("")

static inline double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Uses this much of the thread's CPU time in the function where it stands. It is a macro so that
 * the time is that function's own, not an inlined one's. */
#define BURN(seconds)                                                                      \
    for (double burn_until = thread_seconds() + (seconds); thread_seconds() < burn_until;) \
        for (int burn_step = 0; burn_step < 400000; burn_step++)                           \
    __asm__ volatile("")

#endif
