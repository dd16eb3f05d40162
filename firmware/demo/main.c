/* Profiles the demo's load for three seconds, and sends the capture to the UART. */
#include <tk/tkernel.h>

#include "board.h"
#include "load.h"
#include "ports/cortex_m.h"
#include "ports/tkernel.h"

#ifndef DEMO_FLAGS
#define DEMO_FLAGS 0
#endif
#ifndef DEMO_PLACES
#define DEMO_PLACES 512
#endif
#ifndef DEMO_CALLERS
#define DEMO_CALLERS 0 /* words of stack to keep with each sample */
#endif
/* If not 0, the period of a cyclic handler that stands in for the timer. */
#ifndef DEMO_CYCLIC_MS
#define DEMO_CYCLIC_MS 0
#endif

/* The timer's period shares no beat with the kernel's tick. */
enum { TIMER_PERIOD_NS = 499480, RUN_MS = 3000 };

static const struct perch_rtos_config config = {
    .period_ns = DEMO_CYCLIC_MS ? DEMO_CYCLIC_MS * 1000000 : TIMER_PERIOD_NS,
    .flags = DEMO_FLAGS,
    .code_start = code_start,
    .code_end = code_end,
    .kernel_start = kernel_start,
    .kernel_end = kernel_end,
    .stack_end = stack_end,
    .write = board_write,
};

static struct perch_rtos profiler;
static struct perch_rtos_callers callers;
static uint32_t table[PERCH_RTOS_WORDS(DEMO_PLACES)];
static board_handler *kernel_tick;

void on_timer(void) {
    board_acknowledge_timer();
    perch_rtos_sample(&profiler);
}

void on_tick(void) {
    kernel_tick();
}

PERCH_CORTEX_M_HANDLER(timer_handler, on_timer)
PERCH_CORTEX_M_HANDLER(tick_handler, on_tick)

static bool begin_sampling(void) {
    if (!DEMO_CYCLIC_MS) {
        board_start_timer(config.period_ns, timer_handler);
        return true;
    }
    kernel_tick = BOARD_VECTORS[BOARD_SYSTICK_VECTOR];
    BOARD_VECTORS[BOARD_SYSTICK_VECTOR] = tick_handler;
    return perch_tkernel_sample_cyclically(&profiler) > 0;
}

int usermain(void) {
    struct load load = load_start();
    if (!perch_rtos_open(&profiler, &config, table, sizeof table / sizeof *table) ||
        !begin_sampling())
        board_exit(false);
    if (DEMO_CALLERS)
        perch_rtos_keep_callers(&profiler, &callers, BOARD_SPARE_MEMORY, BOARD_SPARE_WORDS,
                                DEMO_CALLERS);
    perch_rtos_add_task(&profiler, PERCH_ALL_TASKS, PERCH_CPU_TIME);
    perch_rtos_add_task(&profiler, load.worker, PERCH_REAL_TIME);
    perch_rtos_add_task(&profiler, load.sleeper, PERCH_REAL_TIME);
    perch_rtos_start(&profiler);
    tk_dly_tsk(RUN_MS);
    perch_rtos_close(&profiler);
    board_exit(true);
}
