/* In place of the demo's main.c: prints what a sample costs, from the timer's vector to the return.
 * It times the same work without and with samples; under -icount, time is instructions. */
#include <tk/tkernel.h>

#include "board.h"
#include "ports/cortex_m.h"

enum { PLACES = 64, PERIOD_NS = 99880, NS_PER_INSTRUCTION = 32, ROUNDS = 40000, DEPTH = 32 };

static const struct perch_rtos_config config = {
    PERIOD_NS, 0, code_start, code_end, kernel_start, kernel_end, stack_end, board_write, NULL};

static struct perch_rtos profiler;
static struct perch_rtos_callers callers;
static uint32_t table[PERCH_RTOS_WORDS(PLACES)];

void on_timer(void) {
    board_acknowledge_timer();
    perch_rtos_sample(&profiler);
}

PERCH_CORTEX_M_HANDLER(timer_handler, on_timer)

/* More places than the table holds, so that its chains are as long as they get. */
static void user_code(void) {
    for (unsigned i = ROUNDS; i; i--)
        __asm__ volatile(".rept 70\nnop\n.endr");
}

static void system_calls(void) {
    for (unsigned i = ROUNDS; i; i--)
        tk_rot_rdq(TPRI_RUN);
}

static void sleep_on(void) {
    for (;;)
        tk_dly_tsk(1000000);
}

static void print_digits(uint32_t value) {
    if (value >= 10)
        print_digits(value / 10);
    board_write(NULL, &"0123456789"[value % 10], 1);
}

static void print(const char *name, uint32_t value) {
    board_print(name);
    board_print(" ");
    print_digits(value);
    board_print("\n");
}

static uint32_t cycles_of(void (*work)(void)) {
    uint32_t start = board_cycles();
    work();
    return board_cycles() - start;
}

static void open_afresh(void) {
    perch_rtos_open(&profiler, &config, table, sizeof table / sizeof *table);
    perch_rtos_add_task(&profiler, PERCH_ALL_TASKS, PERCH_CPU_TIME);
}

static void measure(const char *name, void (*work)(void), uint32_t unsampled) {
    perch_rtos_start(&profiler);
    uint32_t extra_ns = (cycles_of(work) - unsampled) * BOARD_NS_PER_CYCLE;
    perch_rtos_stop(&profiler);
    print(name, extra_ns / NS_PER_INSTRUCTION / profiler.taken[PERCH_STATE_RUNNING]);
}

int usermain(void) {
    static const T_CTSK sleeper = {
        .tskatr = TA_HLNG, .task = sleep_on, .itskpri = 2, .stksz = 1024};
    ID sleeper_id = tk_cre_tsk(&sleeper);
    tk_sta_tsk(sleeper_id, 0);
    tk_dly_tsk(1);
    uint32_t user_cycles = cycles_of(user_code), system_cycles = cycles_of(system_calls);
    board_start_timer(PERIOD_NS, timer_handler);

    open_afresh();
    measure("user", user_code, user_cycles);
    print("places", (profiler.next - profiler.buckets) / PERCH_PLACE_STEP);
    print("ram", sizeof profiler + sizeof table + sizeof perch_cortex_m_latest_entry);
    open_afresh();
    measure("system", system_calls, system_cycles);
    open_afresh();
    perch_rtos_add_task(&profiler, sleeper_id, PERCH_REAL_TIME);
    measure("user_and_one_waiting", user_code, user_cycles);
    open_afresh();
    perch_rtos_keep_callers(&profiler, &callers, BOARD_SPARE_MEMORY, BOARD_SPARE_WORDS, DEPTH);
    measure("user_with_callers", user_code, user_cycles);
    board_exit(true);
}
