#include "load.h"

#include <tk/tkernel.h>

#define SEPARATE __attribute__((noinline))

#ifdef __ARM_FP
typedef float number;
#define TASK_ATTRIBUTES (TA_HLNG | TA_FPU)
#else
typedef unsigned number;
#define TASK_ATTRIBUTES TA_HLNG
#endif

enum { STEPS = 1009, STACK_SIZE = 1024 };

static volatile number sum;
static volatile unsigned blocks, inputs;

static SEPARATE void heavy(void) {
    for (unsigned i = 3 * STEPS; i; i--)
        sum += 1;
}

static SEPARATE void light(void) {
    for (unsigned i = STEPS; i; i--)
        sum -= 3;
}

static SEPARATE void process_block(void) {
    heavy();
    light();
    blocks++;
}

static SEPARATE void poll_kernel(void) {
    for (unsigned i = 0; i < STEPS; i++)
        tk_rot_rdq(TPRI_RUN);
}

static SEPARATE void await_input(void) {
    tk_dly_tsk(100);
    inputs++;
}

static void worker_task(void) {
    for (;;) {
        process_block();
        if (blocks % 256 == 0)
            tk_dly_tsk(10);
    }
}

static void poller_task(void) {
    for (;;) {
        poll_kernel();
        tk_dly_tsk(30);
    }
}

static void sleeper_task(void) {
    for (;;)
        await_input();
}

static ID start_task(const char *name, FP function, PRI priority) {
    static T_CTSK task = {.tskatr = TASK_ATTRIBUTES, .stksz = STACK_SIZE};
    task.task = function;
    task.itskpri = priority;
#if USE_OBJECT_NAME
    task.tskatr |= TA_DSNAME;
    for (unsigned i = 0; i < OBJECT_NAME_LENGTH; i++)
        task.dsname[i] = *name ? *name++ : 0;
#else
    (void)name;
#endif
    ID id = tk_cre_tsk(&task);
    tk_sta_tsk(id, 0);
    return id;
}

struct load load_start(void) {
    struct load load;
    load.worker = start_task("worker", worker_task, 12);
    load.poller = start_task("poller", poller_task, 11);
    load.sleeper = start_task("sleeper", sleeper_task, 10);
    return load;
}
