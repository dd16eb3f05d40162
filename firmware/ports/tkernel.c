#include <tk/tkernel.h>

#include <tk/dbgspt.h>

#include "tkernel.h"

enum { NS_PER_MS = 1000000 };

uint32_t perch_port_current_task(void) {
    return (uint32_t)tk_get_tid();
}

enum perch_state perch_port_resting_task(uint32_t task, struct perch_context *context) {
    TD_RTSK status;
    if (td_ref_tsk((ID)task, &status) < E_OK || status.tskstat == TTS_DMT ||
        !perch_tkernel_saved_context((ID)task, context))
        return PERCH_STATE_RUNNING;
    return status.tskstat == TTS_RDY ? PERCH_STATE_RUNNABLE : PERCH_STATE_WAITING;
}

bool perch_port_describe_task(uint32_t task, struct perch_task *description) {
    TD_RTSK status;
    if (td_ref_tsk((ID)task, &status) < E_OK)
        return false;
    description->entry = (uint32_t)(uintptr_t)status.task;
#if USE_OBJECT_NAME
    _Static_assert(OBJECT_NAME_LENGTH <= sizeof description->name, "task names must fit");
    td_ref_dsname(TN_TSK, (ID)task, (UB *)description->name);
#endif
    return true;
}

int perch_tkernel_sample_cyclically(struct perch_rtos *profiler) {
    if (profiler->config->period_ns % NS_PER_MS)
        return E_PAR;
    T_CCYC cycle; /* without TA_DSNAME, the kernel reads no other member */
    cycle.exinf = profiler;
    cycle.cycatr = TA_HLNG | TA_STA;
    cycle.cychdr = (FP)perch_rtos_sample;
    cycle.cyctim = cycle.cycphs = profiler->config->period_ns / NS_PER_MS;
    return tk_cre_cyc(&cycle);
}
