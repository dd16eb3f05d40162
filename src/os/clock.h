#ifndef PERCH_OS_CLOCK_H
#define PERCH_OS_CLOCK_H

#include "base/units.h"

/* The one clock of all samples and events. */
uint64_t clock_monotonic(void);
/* Since 1970, UTC. */
uint64_t clock_wall(void);

#endif
