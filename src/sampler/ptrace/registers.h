/* The registers of a stopped thread; one file for each architecture. */
#ifndef PERCH_SAMPLER_PTRACE_REGISTERS_H
#define PERCH_SAMPLER_PTRACE_REGISTERS_H

#include "unwind/machine.h"

/* False also for an instruction set whose stacks cannot be walked. */
bool registers_read(int tid, struct registers *registers, bool *in_system_call);
/* The kernel restarts most calls that a stop interrupts. This does so for those that it fails with
 * EINTR instead, such as epoll_wait. */
void registers_restart_call(int tid);

#endif
