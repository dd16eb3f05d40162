/* The debugger support calls that the demo's scheduler offers. This is not T-Kernel. */
#ifndef DEMO_TK_DBGSPT_H
#define DEMO_TK_DBGSPT_H

#include <tk/tkernel.h>

enum { TN_TSK = 1 };

typedef struct {
    UINT tskstat;
    FP task;
} TD_RTSK;

ER td_ref_tsk(ID id, TD_RTSK *status);
ER td_ref_dsname(UINT type, ID id, UB *name);
/* Gives the control registers only. */
ER td_get_reg(ID id, void *general, void *exception, T_CREGS *control);

#endif
