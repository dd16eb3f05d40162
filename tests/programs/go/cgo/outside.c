#include "outside.h"

#include "burn.h"

#include <pthread.h>

void calledBack(void);

FRAME void c_inner(void) {
    BURN(0.3);
}

FRAME void c_outer(void) {
    c_inner();
    NO_TAIL_CALL();
}

/* Uses the frame pointer's register for something else, as optimised code may. */
#ifdef __x86_64__
__asm__(".text; .globl c_without_frame_pointer; .type c_without_frame_pointer, @function\n"
        "c_without_frame_pointer: .cfi_startproc\n"
        "push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0\n"
        "mov $300000000, %ebp; 1: dec %ebp; jnz 1b\n"
        "pop %rbp; .cfi_adjust_cfa_offset -8; ret; .cfi_endproc\n"
        ".size c_without_frame_pointer, . - c_without_frame_pointer");
#else
void c_without_frame_pointer(void) {
}
#endif

FRAME void c_call_back(void) {
    calledBack();
    NO_TAIL_CALL();
}

static void *c_thread(void *unused) {
    c_outer();
    c_call_back();
    return NULL;
}

void c_call_back_from_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, c_thread, NULL);
    pthread_join(thread, NULL);
}
