#include "board.h"

struct uart {
    uint32_t data, state, control, interrupt, divider;
};

struct timer {
    uint32_t control, value, reload, interrupt;
};

#define UART ((volatile struct uart *)0x40004000)
#define TIMER ((volatile struct timer *)0x40000000)
#define STOPWATCH ((volatile struct timer *)0x40001000)
#define NVIC_ENABLE (*(volatile uint32_t *)0xe000e100)
#define NVIC_PRIORITY ((volatile uint8_t *)0xe000e400)

enum { ENABLE = 1, TRANSMITTER_FULL = 1, INTERRUPT_ENABLE = 8, TIMER_IRQ = 8, FIRST_IRQ = 16 };
enum { SEMIHOSTING_EXIT = 0x18, APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };

void board_write(void *unused, const void *bytes, size_t size) {
    (void)unused;
    if (!UART->control) {
        UART->divider = 217; /* 115,200 baud */
        UART->control = ENABLE;
    }
    for (const uint8_t *byte = bytes; size; size--) {
        while (UART->state & TRANSMITTER_FULL)
            continue;
        UART->data = *byte++;
    }
}

void board_print(const char *text) {
    while (*text)
        board_write(NULL, text++, 1);
}

void board_start_timer(uint32_t period_ns, board_handler *handler) {
    BOARD_VECTORS[FIRST_IRQ + TIMER_IRQ] = handler;
    NVIC_PRIORITY[TIMER_IRQ] = 0;
    NVIC_ENABLE = 1 << TIMER_IRQ;
    TIMER->reload = period_ns / BOARD_NS_PER_CYCLE - 1;
    TIMER->control = ENABLE | INTERRUPT_ENABLE;
}

uint32_t board_cycles(void) {
    if (!STOPWATCH->control) {
        STOPWATCH->reload = UINT32_MAX;
        STOPWATCH->control = ENABLE;
    }
    return ~STOPWATCH->value;
}

void board_exit(bool success) {
    uint32_t reason = success ? APPLICATION_EXIT : RUN_TIME_ERROR;
    for (;;)
        __asm__ volatile("mov r0, %0; mov r1, %1; bkpt 0xab" ::"i"(SEMIHOSTING_EXIT), "r"(reason)
                         : "r0", "r1");
}
