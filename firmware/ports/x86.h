/* The processor port for 32-bit x86 with flat segments. */
#ifndef PERCH_X86_H
#define PERCH_X86_H

#include "perch_port.h"

/* The stack after an interrupt or a trap and then PUSHA. */
struct perch_x86_frame {
    uint32_t edi, esi, ebp, unused, ebx, edx, ecx, eax;
    uint32_t eip, cs, eflags;
    uint32_t esp, ss; /* only if it came from an outer ring */
};

/* Call it in the timer's handler, before perch_rtos_sample or the kernel's cyclic handlers.
 * `system_call` is what the current task saved on entry to the call that it is in, or NULL.
 * `nested` tells that the timer interrupted another handler. */
void perch_x86_enter(const struct perch_x86_frame *timer, const struct perch_x86_frame *system_call,
                     bool nested);

/* Describes a task from its frames, for kernel ports. `system_call` may be NULL. */
void perch_x86_unstack(const struct perch_x86_frame *latest,
                       const struct perch_x86_frame *system_call, struct perch_context *context);

#endif
