/* For library code that hostile input can send into deep recursion or an endless loop. */
#ifndef PERCH_OS_BOUNDED_H
#define PERCH_OS_BOUNDED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Calls `work` on a stack of `stack_size` bytes. False if it was cut off after `time_limit` of CPU
 * time, which may happen at any instruction: it must hold no lock, own nothing that has to be
 * freed, and wait for nothing. */
bool bounded_call(void (*work)(void *context), void *context, size_t stack_size,
                  uint64_t time_limit);

#endif
