/* Between the demo's scheduler, its start-up code and its dispatcher. */
#ifndef DEMO_SCHEDULER_H
#define DEMO_SCHEDULER_H

#include <stdint.h>

/* The application's first task, as on T-Kernel. */
int usermain(void);

void scheduler_start(void);
void scheduler_tick(void);
void scheduler_rotate(void);
/* Takes the stack pointer of the task that leaves, and gives that of the next. Idles until there is
 * one. */
uint32_t *scheduler_switch(uint32_t *saved);

void reset_handler(void);
void dispatch_handler(void);

#endif
