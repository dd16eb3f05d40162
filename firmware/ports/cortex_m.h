/* The processor port for Cortex-M: either stack pointer, with or without floating-point state. */
#ifndef PERCH_CORTEX_M_H
#define PERCH_CORTEX_M_H

#include "perch_port.h"

/* What the handler below pushes. */
struct perch_cortex_m_entry {
    uint32_t r7, exc_return;
};

/* Defines `name`, to be put straight into the vector table. It tells the port where the interrupted
 * registers are, and calls `function`, a void (void) with C linkage that is not static. That may
 * call perch_rtos_sample, or be the kernel's tick handler, from which a cyclic handler does. */
#define PERCH_CORTEX_M_HANDLER(name, function)             \
    __attribute__((naked)) void name(void) {               \
        __asm__("push {r7, lr}\n"                          \
                "ldr r0, 1f\n"                             \
                "mov r1, sp\n"                             \
                "str r1, [r0]\n"                           \
                "bl " #function "\n"                       \
                "pop {r7, pc}\n"                           \
                ".balign 4\n"                              \
                "1: .word perch_cortex_m_latest_entry\n"); \
    }

extern const struct perch_cortex_m_entry *perch_cortex_m_latest_entry;

/* Reads the frame that the processor pushed on an exception, for kernel ports. */
void perch_cortex_m_unstack(struct perch_context *context, const uint32_t *frame,
                            uint32_t exc_return, uint32_t r7);

#endif
