/* The demo scheduler's task switch. Tasks run on the main stack, as on micro T-Kernel 3.0, or with
 * DEMO_TRAPS on the process stack. */
    .syntax unified
    .thumb

    .section .text.dispatch_handler, "ax"
    .global dispatch_handler
    .type dispatch_handler, %function
dispatch_handler:
    cpsid i
    tst lr, #4
    ite eq
    moveq r0, sp
    mrsne r0, psp
    stmdb r0!, {r4-r11}
    str lr, [r0, #-4]!
#ifdef __ARM_FP
    ands r1, lr, #0x10
    itt eq
    vstmdbeq r0!, {s16-s31}
    streq r1, [r0, #-4]!
#endif
    ldr r1, =dispatcher_stack_end
    mov sp, r1
    cpsie i
    bl scheduler_switch
    cpsid i
    ldr lr, [r0], #4
#ifdef __ARM_FP
    cmp lr, #0
    itt eq
    vldmiaeq r0!, {s16-s31}
    ldreq lr, [r0], #4
#endif
    ldmia r0!, {r4-r11}
    tst lr, #4
    ite eq
    moveq sp, r0
    msrne psp, r0
    cpsie i
    bx lr
    .pool
    .size dispatch_handler, . - dispatch_handler

    .bss
    .balign 8
    .space 1024
dispatcher_stack_end:
