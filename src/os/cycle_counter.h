#ifndef PERCH_OS_CYCLE_COUNTER_H
#define PERCH_OS_CYCLE_COUNTER_H

#include <stdint.h>

/* One instant by the processor's own counter, which some runtimes tell time by, and by ours. */
struct counter_reading {
    uint64_t ticks, time;
};

struct counter_reading counter_read(void);
/* The monotonic time of a count, by two readings that lie some way apart. */
uint64_t counter_to_time(struct counter_reading first, struct counter_reading second,
                         uint64_t ticks);

#endif
