/* What single_step.c writes and tests/tools/walk_steps.c reads. */
#ifndef PERCH_TESTS_SINGLE_STEP_H
#define PERCH_TESTS_SINGLE_STEP_H

#include <stdint.h>

enum { STEP_DEPTH_LIMIT = 32 };

/* Followed by the stack. */
struct step_record {
    uint64_t pc, registers[16]; /* by their DWARF numbers */
    uint64_t stack_size;
    uint64_t depth,
        returns[STEP_DEPTH_LIMIT]; /* the calls seen and not yet left, outermost first */
};

#endif
