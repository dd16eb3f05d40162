#ifndef PERCH_OS_PRIORITY_H
#define PERCH_OS_PRIORITY_H

/* Asks that the calling thread run soon after it wakes, as far as this user may. Threads and
 * processes that it starts are not affected. */
void thread_prefer_prompt_wakeups(void);

#endif
