/* cmocka, after the headers that it expects. */
#ifndef PERCH_TESTS_UNIT_H
#define PERCH_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

/* Like assert_true, but the static analyser knows that the test goes no further. */
#define require(condition) \
    ((condition) ? (void)0 : (mock_assert(0, #condition, __FILE__, __LINE__), abort()))

/* A seeded generator (SplitMix64), so that every run of a test sees the same numbers. */
static inline uint64_t next_random(uint64_t *state) {
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

#endif
