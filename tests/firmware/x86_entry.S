/* The ways into x86_kernel.c: from a Multiboot loader, from the timer and from a task. */
    .section .multiboot, "a"
    .long 0x1badb002, 0, -0x1badb002

    .macro function name
    .section .text.\name, "ax"
    .global \name
    .type \name, @function
\name:
    .endm

    function boot
    mov $stack_end, %esp
    call kernel_main

    function timer_entry
    pusha
    push %esp
    call on_timer
    mov %eax, %esp
    popa
    iret

    function system_call_entry
    pusha
    push %esp
    call on_system_call
    pop %eax
    popa
    iret
