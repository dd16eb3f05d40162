/* Two levels of inlining, shared by two files so that dwz has something to share. */
#ifndef PERCH_TESTS_INLINED_H
#define PERCH_TESTS_INLINED_H

#include "burn.h"

#include <stdint.h>

#define INLINED static inline __attribute__((always_inline))

#define MIX(x) (((x) | 1) * ((x) | 3) * ((x) | 5))

/* Long, since some processors charge its last step to the instruction after it. */
INLINED uint64_t innermost(uint64_t x) {
    return MIX(MIX(MIX(MIX(MIX(x))))); /* the hot line */
}

INLINED uint64_t in_between(uint64_t x, int steps) {
    for (int i = 0; i < steps; i++)
        x = innermost(x + i); /* the inner call */
    return x;
}

uint64_t in_other_file(uint64_t x);

#endif
