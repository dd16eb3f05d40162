#include "sampler/signal/agent/context.h"

void context_read(const ucontext_t *context, struct registers *registers) {
    static const uint8_t by_dwarf_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                              REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                              REG_R12, REG_R13, REG_R14, REG_R15};
    const greg_t *saved = context->uc_mcontext.gregs;
    registers->arch = ARCH_X86_64;
    registers->known = 0;
    registers->pc = (uint64_t)saved[REG_RIP];
    for (unsigned i = 0; i < sizeof by_dwarf_number; i++)
        registers_set(registers, i, (uint64_t)saved[by_dwarf_number[i]]);
}

uintptr_t context_sp(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

/* The syscall instruction leaves the address after it in rcx, and the flags in r11. */
bool context_follows_system_call(const ucontext_t *context) {
    const greg_t *saved = context->uc_mcontext.gregs;
    return saved[REG_RCX] == saved[REG_RIP] && saved[REG_R11] == saved[REG_EFL];
}

void copy_bytes(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}
