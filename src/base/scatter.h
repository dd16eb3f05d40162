/* Numbers that pass for random ones, with no state to keep. */
#ifndef PERCH_BASE_SCATTER_H
#define PERCH_BASE_SCATTER_H

#include <stdint.h>

/* Seeds that are close or evenly spaced, as counts and times are, give unrelated results. */
static inline uint64_t scatter(uint64_t seed) {
    for (int round = 0; round < 3; round++)
        seed = (seed ^ seed >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return seed >> 16;
}

#endif
