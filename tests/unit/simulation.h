/* Seeded random amounts, for simulations. */
#ifndef PERCH_TESTS_SIMULATION_H
#define PERCH_TESTS_SIMULATION_H

#include "unit.h"

#include <math.h>

/* Above 0 and below 1. */
static inline double random_fraction(uint64_t *seed) {
    return ((double)(next_random(seed) >> 12) + 0.5) / (double)(UINT64_C(1) << 52);
}

static inline double random_normal(uint64_t *seed) {
    double radius = sqrt(-2 * log(random_fraction(seed)));
    return radius * cos(2 * M_PI * random_fraction(seed));
}

static inline uint64_t random_poisson(uint64_t *seed, double mean) {
    uint64_t count = 0;
    double left = mean;
    while ((left += log(random_fraction(seed))) > 0)
        count++;
    return count;
}

#endif
