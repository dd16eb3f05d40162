/* Two loops of the same instructions, with 75 and 25% of one function's time. */
#include "burn.h"

#include <stdio.h>

#ifndef ROUNDS
#define ROUNDS 100
#endif

#ifdef __x86_64__
#define SPIN(steps) \
    __asm__ volatile("mov %0, %%ecx; .p2align 6; 1: dec %%ecx; jnz 1b" ::"i"(steps) : "rcx")
#else
#define SPIN(steps) __asm__ volatile("ldr x9, =%0; 1: subs x9, x9, 1; b.ne 1b" ::"i"(steps) : "x9")
#endif

FRAME void callee(void) {
    SPIN(500000);
}

FRAME void two_loops(void) {
    for (int round = 0; round < ROUNDS; round++) {
        SPIN(3000000); /* three quarters */
        SPIN(1000000); /* one quarter */
        callee();      /* a call */
    }
    fflush(stdout);
    NO_TAIL_CALL();
}

int main(void) {
    two_loops();
    return 0;
}
