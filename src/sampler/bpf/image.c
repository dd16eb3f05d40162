/* The BPF programs travel inside perch, so that the machine that runs them needs no compiler. */
__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        ".globl copier_image, copier_image_end\n"
        "copier_image:\n"
        ".incbin \"" COPIER_FILE "\"\n"
        "copier_image_end:\n"
        ".popsection");
