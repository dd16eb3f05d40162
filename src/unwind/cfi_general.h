/* The general way through a row of call-frame information: any expression, every register. */
#ifndef PERCH_UNWIND_CFI_GENERAL_H
#define PERCH_UNWIND_CFI_GENERAL_H

#include "unwind/cfi.h"

enum step cfi_step_general(struct walk *walk, const struct cfi_row *row);

/* Works out an expression of `row`; `cfa` is for DW_OP_call_frame_cfa. If the reason for failing is
 * TRUNCATION_STACK_LIMIT, `result` is the address that could not be read. */
enum truncation cfi_evaluate(const struct walk *walk, const struct cfi_row *row,
                             struct cfi_rule rule, uint64_t cfa, uint64_t *result);

/* For a frame that hangs from a frame pointer that is not known, as in a thread read from outside:
 * sets it if the function's prologue leads to a place that holds a call of that function. */
void cfi_derive_frame_pointer(struct walk *walk, const struct code_range *range,
                              const struct cfi_row *row, struct cfi_source *source);

/* A return address of zero is how hand-made stacks end. A wrong rule may find a zero too, but
 * seldom where a call would have left the stack aligned. */
static inline bool cfi_is_end_mark(uint64_t return_address, uint64_t cfa) {
    return return_address == 0 && cfa % 16 == 0;
}

#endif
