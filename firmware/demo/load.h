/* The demo's application. It knows nothing of the profiler. */
#ifndef DEMO_LOAD_H
#define DEMO_LOAD_H

struct load {
    int worker;  /* three parts in heavy() to one in light() */
    int poller;  /* mostly system calls, from poll_kernel() */
    int sleeper; /* waits in await_input() */
};

/* Starts the tasks, and gives their ids. */
struct load load_start(void);

#endif
