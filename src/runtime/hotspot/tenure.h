/* Whether what was read at an address at one time is what was there at another.
 *
 * The VM counts the rounds of work that can free code, or classes. What is on a stack cannot be
 * freed until that count has gone up by a known step. So a reading is good for a sample if the
 * count rose by less between the two, or if the very same thing was seen both before and after it.
 */
#ifndef PERCH_RUNTIME_HOTSPOT_TENURE_H
#define PERCH_RUNTIME_HOTSPOT_TENURE_H

#include "base/vec.h"

#include <stdbool.h>

/* A value of the count, and the first and last times that it was seen. */
struct count_reading {
    uint64_t count, first, last;
};

/* The history of one count. Zeroed but for the step, it is empty. */
struct turnover {
    uint64_t step;
    VEC(struct count_reading) readings;
};

/* What a sample knows of a count: it lay between `low` and `high`. */
struct moment {
    uint64_t time, low, high, step;
};

struct tenure {
    uint64_t since, until;  /* the thing was there all this time */
    uint64_t count_at_read; /* just after it was first read */
    uint64_t freed_from;    /* the least count at which it can be gone */
};

/* The count was read between `before` and `after`. */
void turnover_add(struct turnover *turnover, uint64_t count, uint64_t before, uint64_t after);
/* The latest count; 0 if there is none. */
uint64_t turnover_count(const struct turnover *turnover);
bool turnover_was_read_since(const struct turnover *turnover, uint64_t time);
/* After the last reading the count is taken to stand still, as it does once the VM has ended. */
struct moment turnover_moment(const struct turnover *turnover, uint64_t time);
void turnover_free(struct turnover *turnover);

/* For a thing that was first read at `now`, after which the count was `count`. */
struct tenure tenure_begin(uint64_t now, uint64_t count);
/* Whether the thing is what a sample had on its stack at that address. If so, it was alive then,
 * which extends the tenure. */
bool tenure_covers(struct tenure *tenure, const struct moment *moment);

#endif
