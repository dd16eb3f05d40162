/* What the agent needs to know of the architecture. */
#ifndef PERCH_SAMPLER_SIGNAL_AGENT_CONTEXT_H
#define PERCH_SAMPLER_SIGNAL_AGENT_CONTEXT_H

#include "unwind/machine.h"

#include <ucontext.h>

/* Fills in all of `registers`. */
void context_read(const ucontext_t *context, struct registers *registers);
uintptr_t context_sp(const ucontext_t *context);
/* Whether the thread was on its way back from a system call. */
bool context_follows_system_call(const ucontext_t *context);
void copy_bytes(void *to, const void *from, size_t size);

#endif
