/* The kernel port for T-Kernel. It needs the debugger support functions (USE_DBGSPT). */
#ifndef PERCH_TKERNEL_H
#define PERCH_TKERNEL_H

#include "perch_port.h"

/* Samples from a cyclic handler, once `profiler` is open. The period must be whole ticks of the
 * system timer. Gives the handler's id, for tk_del_cyc, or a negative error code. */
int perch_tkernel_sample_cyclically(struct perch_rtos *profiler);

/* Carries out a line from a shell on an open profiler, and gives a reply of one line:
 *   on [ID]   count the CPU time of a task, or of all, and start
 *   real ID   count a task's real time too, and start
 *   off [ID]  stop counting a task, or all
 *   save      write what has been counted
 * Needs tkernel_command.c. */
const char *perch_tkernel_command(struct perch_rtos *profiler, const char *line);

/* The registers of a task that is not running. T-Kernel leaves their layout to each processor, so
 * this has a file for each. */
bool perch_tkernel_saved_context(int task, struct perch_context *context);

#endif
