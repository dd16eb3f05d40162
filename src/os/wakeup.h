/* A descriptor that one thread makes readable for another, and waiting for descriptors. On Windows,
 * what can be waited for is a handle, which fits in an int, and readable means signalled. */
#ifndef PERCH_OS_WAKEUP_H
#define PERCH_OS_WAKEUP_H

#include "base/error.h"

#include <stdint.h>

/* -1 on failure. */
int wakeup_open(struct error *error);
/* It stays readable until it is cleared. */
void wakeup_set(int fd);
void wakeup_clear(int fd);
/* Waits until either descriptor is readable, and tells whether the first is. */
bool wakeup_wait(int first, int second);
/* Accepts -1. */
void wakeup_close(int fd);

enum { WAIT_LIMIT = 16 };

/* Waits until one of up to WAIT_LIMIT descriptors is readable, or the monotonic time `until`, or
 * sooner. Gives a bit for each that is. Any may be -1. */
unsigned wait_for_any(const int *fds, size_t count, uint64_t until);

#endif
