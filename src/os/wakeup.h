/* A descriptor that one thread makes readable for another. */
#ifndef PERCH_OS_WAKEUP_H
#define PERCH_OS_WAKEUP_H

#include "base/error.h"

/* -1 on failure. */
int wakeup_open(struct error *error);
/* It stays readable until it is cleared. */
void wakeup_set(int fd);
void wakeup_clear(int fd);
/* Waits until either descriptor is readable, and tells whether the first is. */
bool wakeup_wait(int first, int second);
/* Accepts -1. */
void wakeup_close(int fd);

#endif
