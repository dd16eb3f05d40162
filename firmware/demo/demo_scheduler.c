/* A minimal preemptive scheduler behind a few T-Kernel calls, since no RTOS is packaged. It is not
 * T-Kernel, but shares what matters to a profiler with micro T-Kernel 3.0: the saved frames, idling
 * in the dispatcher, and critical sections that mask all but the highest priority. */
#include "demo_scheduler.h"

#include <stdbool.h>
#include <tk/dbgspt.h>

#define ICSR (*(volatile uint32_t *)0xe000ed04)
#define SHPR ((volatile uint8_t *)0xe000ed14) /* by exception number */
#define SYSTICK ((volatile uint32_t *)0xe000e010)

#ifdef DEMO_TRAPS
#define RETURN_TO_TASK 0xfffffffd
#else
#define RETURN_TO_TASK 0xfffffff9
#endif

enum { TASK_LIMIT = 6, STACK_WORDS = 512, FIRST_FRAME_WORDS = 17, CYCLES_PER_TICK = 25000 };
enum { KERNEL_PRIORITY = 0x20, LOWEST_PRIORITY = 0xe0, PEND_DISPATCH = 1 << 28 };

static struct task {
    uint32_t *saved;
    T_CTSK description;
    UINT state;
    RELTIM delay;
    uint32_t turn; /* among ready tasks of one priority, the lowest runs */
} tasks[TASK_LIMIT + 1];

static _Alignas(8) uint32_t stacks[TASK_LIMIT][STACK_WORDS];
static volatile ID current;
static ID task_count;
static uint32_t turns, ticks;
static T_CCYC cycle;

static __attribute__((noinline)) uint32_t mask_from(uint32_t priority) {
    uint32_t before;
    __asm__ volatile("mrs %0, basepri; msr basepri, %1; isb"
                     : "=&r"(before)
                     : "r"(priority)
                     : "memory");
    return before;
}

static __attribute__((noinline)) ID most_urgent(void) {
    ID best = 0;
    for (ID id = 1; id <= task_count; id++) {
        PRI lead = tasks[best].description.itskpri - tasks[id].description.itskpri;
        if (tasks[id].state == TTS_RDY &&
            (!best || lead > 0 || (!lead && tasks[id].turn < tasks[best].turn)))
            best = id;
    }
    return best;
}

static __attribute__((noinline)) void set_state(ID id, UINT state, RELTIM delay) {
    uint32_t mask = mask_from(KERNEL_PRIORITY);
    tasks[id].state = state;
    tasks[id].delay = delay;
    tasks[id].turn = turns++;
    if (most_urgent() != current)
        ICSR = PEND_DISPATCH;
    mask_from(mask);
    __asm__ volatile("");
}

uint32_t *scheduler_switch(uint32_t *saved) {
    tasks[current].saved = saved;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    current = 0;
    ID next;
    while (!(next = most_urgent()))
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    current = next;
    return tasks[next].saved;
}

void scheduler_tick(void) {
    for (ID id = 1; id <= task_count; id++)
        if (tasks[id].state == TTS_WAI && !tasks[id].delay--)
            set_state(id, TTS_RDY, 0);
    if (cycle.cychdr && ++ticks % cycle.cyctim == 0)
        cycle.cychdr(cycle.exinf);
}

void scheduler_rotate(void) {
    set_state(current, TTS_RDY, 0);
}

void scheduler_start(void) {
    static const T_CTSK first = {
        .task = (FP)(void (*)(void))usermain, .itskpri = 1, .dsname = "init"};
    SHPR[11] = SHPR[15] = KERNEL_PRIORITY;
    SHPR[14] = LOWEST_PRIORITY;
    SYSTICK[1] = CYCLES_PER_TICK - 1;
    SYSTICK[0] = 7;
    tk_sta_tsk(tk_cre_tsk(&first), 0);
}

ID tk_cre_tsk(const T_CTSK *description) {
    if (task_count == TASK_LIMIT || description->stksz > STACK_WORDS * 4)
        return E_LIMIT;
    tasks[task_count + 1].description = *description;
    tasks[task_count + 1].state = TTS_DMT;
    return ++task_count;
}

static bool exists(ID id) {
    return id > 0 && id <= task_count;
}

ER tk_sta_tsk(ID id, INT code) {
    if (!exists(id))
        return E_NOEXS;
    uint32_t *frame = tasks[id].saved = stacks[id - 1] + STACK_WORDS - FIRST_FRAME_WORDS;
    frame[0] = RETURN_TO_TASK;
    frame[9] = (uint32_t)code;
    frame[15] = (uintptr_t)tasks[id].description.task & ~1u;
    frame[16] = 1 << 24; /* Thumb state */
    set_state(id, TTS_RDY, 0);
    return E_OK;
}

ID tk_get_tid(void) {
    return current;
}

ER tk_dly_tsk(RELTIM milliseconds) {
    set_state(current, TTS_WAI, milliseconds);
    return E_OK;
}

ER tk_rot_rdq(PRI priority) {
    if (priority != TPRI_RUN)
        return E_PAR;
#ifdef DEMO_TRAPS
    __asm__ volatile("svc 0" ::: "memory");
#else
    scheduler_rotate();
#endif
    return E_OK;
}

ID tk_cre_cyc(const T_CCYC *description) {
    if (cycle.cychdr || !description->cyctim)
        return cycle.cychdr ? E_LIMIT : E_PAR;
    uint32_t mask = mask_from(KERNEL_PRIORITY);
    cycle = *description;
    mask_from(mask);
    return 1;
}

ER td_ref_tsk(ID id, TD_RTSK *status) {
    if (!exists(id))
        return E_NOEXS;
    *status = (TD_RTSK){tasks[id].state, tasks[id].description.task};
    return E_OK;
}

ER td_ref_dsname(UINT type, ID id, UB *name) {
    if (type != TN_TSK || !exists(id))
        return E_NOEXS;
    for (unsigned i = 0; i < OBJECT_NAME_LENGTH; i++)
        name[i] = tasks[id].description.dsname[i];
    return E_OK;
}

ER td_get_reg(ID id, void *general, void *exception, T_CREGS *control) {
    if (general || exception)
        return E_PAR;
    if (!exists(id) || id == current)
        return E_OBJ;
    control->ssp = tasks[id].saved;
    return E_OK;
}
