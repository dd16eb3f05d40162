ENTRY(boot)

SECTIONS {
    . = 1M;
    .text : {
        code_start = .;
        KEEP(*(.multiboot))
        kernel_start = .;
        *x86_entry.o(.text .text.*)
        *x86_kernel.o(.text .text.*)
        kernel_end = .;
        *(.text .text.*)
        . = ALIGN(4);
        code_end = .;
    }
    .rodata : { *(.rodata .rodata.*) }
    .eh_frame : { *(.eh_frame) }
    .data : { *(.data .data.*) }
    .bss : {
        *(.bss .bss.*)
        . = ALIGN(16) + 16K;
        stack_end = .;
    }
}
