/* User registers as perf events number them. */
#ifndef PERCH_SAMPLER_PERF_REGISTERS_H
#define PERCH_SAMPLER_PERF_REGISTERS_H

#include "base/cursor.h"
#include "unwind/machine.h"

/* The ones that unwinding may need. */
uint64_t perf_register_mask(enum arch machine);
/* Reads the ABI word, and the registers of `mask` if it says that there are any. */
void perf_registers_read(struct cursor *cursor, enum arch machine, uint64_t mask,
                         struct registers *registers);

#endif
