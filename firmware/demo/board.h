/* Arm's MPS2 board, as QEMU emulates it: AN385 (Cortex-M3) or AN386 (Cortex-M4F). */
#ifndef DEMO_BOARD_H
#define DEMO_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void board_handler(void);

#define BOARD_VECTORS (*(board_handler * *volatile *)0xe000ed08)
#define BOARD_SPARE_MEMORY ((uint32_t *)0x21000000)

enum { BOARD_SPARE_WORDS = 4 << 20, BOARD_NS_PER_CYCLE = 40, BOARD_SYSTICK_VECTOR = 15 };

/* From the linker script. */
extern const char code_start[], code_end[], kernel_start[], kernel_end[], stack_end[];

/* Writes to the UART. */
void board_write(void *unused, const void *bytes, size_t size);
void board_print(const char *text);
/* Runs `handler` at the highest priority. It must call board_acknowledge_timer. */
void board_start_timer(uint32_t period_ns, board_handler *handler);

static inline void board_acknowledge_timer(void) {
    *(volatile uint32_t *)0x4000000c = 1;
}

/* Since the first call. */
uint32_t board_cycles(void);
/* Ends QEMU. */
_Noreturn void board_exit(bool success);

#endif
