/* A copy of a stack, as what it has that another copy does not have at the same addresses. */
#ifndef PERCH_RECORDER_STACK_DELTA_H
#define PERCH_RECORDER_STACK_DELTA_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "unwind/walk.h"

/* Replaces the contents of `delta`. False if that would take more than `limit` bytes. */
bool stack_delta_make(const struct stack_copy *base, const struct stack_copy *stack, size_t limit,
                      struct buffer *delta);
/* Writes the whole of the stack, which began at the address `start`, to `bytes`. */
void stack_delta_apply(const struct stack_copy *base, struct cursor delta, uint64_t start,
                       uint8_t *bytes);

#endif
