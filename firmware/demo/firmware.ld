/* The kernel's code is kept together, so that an address tells a system call from user code. */
ENTRY(reset_handler)

MEMORY {
    ROM (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}

SECTIONS {
    .text : {
        code_start = .;
        KEEP(*(.vectors))
        /* Debug information of discarded functions points at address 0: keep real ones clear. */
        . = ALIGN(1024);
        kernel_start = .;
        *demo_scheduler.o(.text .text.*)
        *demo_dispatch.o(.text .text.*)
        kernel_end = .;
        *(.text .text.*)
        . = ALIGN(4);
        code_end = .;
    } > ROM
    .rodata : { *(.rodata .rodata.*) } > ROM
    .ARM.exidx : { *(.ARM.exidx*) } > ROM
    .data : { *(.data .data.*) } > RAM
    .bss : { *(.bss .bss.* COMMON) } > RAM
    stack_end = ORIGIN(RAM) + LENGTH(RAM);
}
