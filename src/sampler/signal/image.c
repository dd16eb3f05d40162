/* The agent travels inside perch, so that nothing has to be installed or found. */
extern const char agent_image[], agent_image_end[];

__asm__(".pushsection .rodata\n"
        ".globl agent_image, agent_image_end\n"
        "agent_image:\n"
        ".incbin \"" AGENT_FILE "\"\n"
        "agent_image_end:\n"
        ".popsection");
