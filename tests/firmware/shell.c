/* In place of the demo's main.c: steers the profiler by commands, as a shell would, and echoes them
 * among the lines of the capture. The worker is task 2, the poller 3 and the sleeper 4. */
#include <tk/tkernel.h>

#include "board.h"
#include "load.h"
#include "ports/cortex_m.h"
#include "ports/tkernel.h"

static const struct perch_rtos_config config = {499480,    PERCH_TEXT,   code_start,
                                                code_end,  kernel_start, kernel_end,
                                                stack_end, board_write,  NULL};

static struct perch_rtos profiler;
static uint32_t table[PERCH_RTOS_WORDS(256)];

void on_timer(void) {
    board_acknowledge_timer();
    perch_rtos_sample(&profiler);
}

PERCH_CORTEX_M_HANDLER(timer_handler, on_timer)

static void type(const char *line, RELTIM then_wait) {
    const char *reply = perch_tkernel_command(&profiler, line);
    board_print("> ");
    board_print(line);
    board_print(": ");
    board_print(reply);
    board_print("\r\n");
    tk_dly_tsk(then_wait);
}

int usermain(void) {
    load_start();
    board_start_timer(config.period_ns, timer_handler);
    type("on 2", 1);
    perch_rtos_open(&profiler, &config, table, sizeof table / sizeof *table);
    type("on 99", 1);
    type("on 2x", 1);
    type("real", 1);
    type("on 3", 200);
    type("  real  4 ", 200);
    type("off 4", 200);
    type("off", 1);
    type("save", 200);
    type("on 3", 200);
    perch_rtos_close(&profiler);
    board_exit(true);
}
