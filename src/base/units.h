#ifndef PERCH_BASE_UNITS_H
#define PERCH_BASE_UNITS_H

#include <stdint.h>

/* Times are nanoseconds throughout. */
#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)

#endif
