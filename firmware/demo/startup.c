/* From reset to the demo's scheduler. QEMU loads the data and zeroes the rest of RAM. */
#include "board.h"
#include "demo_scheduler.h"

#define CPACR (*(volatile uint32_t *)0xe000ed88)

enum { VECTOR_COUNT = 64, FULL_FPU_ACCESS = 0xf << 20 };

static void on_fault(void) {
    board_exit(false);
}

static const struct {
    const void *stack;
    board_handler *reset;
} boot_vectors __attribute__((section(".vectors"), used)) = {stack_end, reset_handler};

static _Alignas(VECTOR_COUNT * 4) board_handler *vectors[VECTOR_COUNT] = {
    [3] = on_fault, [11] = scheduler_rotate, [14] = dispatch_handler, [15] = scheduler_tick};

void reset_handler(void) {
    BOARD_VECTORS = vectors;
    CPACR |= FULL_FPU_ACCESS;
    scheduler_start();
    for (;;)
        continue;
}
