#ifndef PERCH_OS_CLOCK_H
#define PERCH_OS_CLOCK_H

#include "base/units.h"

#include <time.h>

/* The one clock of all samples and events. */
uint64_t clock_monotonic(void);
/* Since 1970, UTC. */
uint64_t clock_wall(void);
/* The date and time, in UTC, of a reading of clock_wall. */
struct tm clock_calendar(uint64_t wall);

#endif
