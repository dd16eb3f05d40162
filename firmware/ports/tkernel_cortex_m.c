/* A resting task's stack on micro T-Kernel 3.0 for ARMv7-M. From ssp up it holds: a zero and s16 to
 * s31 if the task has floating-point state, EXC_RETURN, r4 to r11, and the processor's frame. */
#include <tk/tkernel.h>

#include <tk/dbgspt.h>

#include "cortex_m.h"
#include "tkernel.h"

enum { FLOAT_WORDS = 17, SAVED_R7 = 4, SAVED_WORDS = 9 };

bool perch_tkernel_saved_context(int task, struct perch_context *context) {
    T_CREGS registers;
    if (td_get_reg(task, NULL, NULL, &registers) < E_OK)
        return false;
    const uint32_t *saved = registers.ssp;
    if (!saved[0])
        saved += FLOAT_WORDS;
    perch_cortex_m_unstack(context, saved + SAVED_WORDS, saved[0], saved[SAVED_R7]);
    return true;
}
