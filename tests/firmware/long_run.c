/* In place of the demo's main.c: more samples at one place than a place's counter holds. */
#include "board.h"
#include "ports/cortex_m.h"

enum { PERIOD_NS = 10000000, SAMPLES = 1100000 };

static const struct perch_rtos_config config = {
    PERIOD_NS, 0, code_start, code_end, kernel_start, kernel_end, stack_end, board_write, NULL};

static struct perch_rtos profiler;
static uint32_t table[PERCH_RTOS_WORDS(4)];

void on_timer(void) {
    for (unsigned i = 0; i < SAMPLES; i++)
        perch_rtos_sample(&profiler);
    perch_rtos_close(&profiler);
    board_exit(true);
}

PERCH_CORTEX_M_HANDLER(timer_handler, on_timer)

int usermain(void) {
    perch_rtos_open(&profiler, &config, table, sizeof table / sizeof *table);
    perch_rtos_add_task(&profiler, PERCH_ALL_TASKS, PERCH_CPU_TIME);
    perch_rtos_start(&profiler);
    board_start_timer(PERIOD_NS / 7, timer_handler);
    for (;;)
        continue;
}
