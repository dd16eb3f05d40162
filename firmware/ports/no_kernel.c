/* The kernel port for firmware that has no kernel: all but the interrupts is one task. */
#include "perch_port.h"

enum { ONLY_TASK = 1 };

uint32_t perch_port_current_task(void) {
    return ONLY_TASK;
}

enum perch_state perch_port_resting_task(uint32_t task, struct perch_context *context) {
    (void)task, (void)context;
    return PERCH_STATE_RUNNING;
}

bool perch_port_describe_task(uint32_t task, struct perch_task *description) {
    for (unsigned i = 0; i < sizeof "main"; i++)
        description->name[i] = "main"[i];
    return task == ONLY_TASK;
}
