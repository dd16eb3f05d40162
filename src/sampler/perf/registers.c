#include "sampler/perf/registers.h"

#include <linux/perf_event.h>

enum { PC = 254, NONE = NO_REGISTER, X86_COUNT = 24, ARM64_PC = 32, ARM32_PC = 15 };

static const uint8_t x86_64_numbers[X86_COUNT] = {
    X86_64_RAX, X86_64_RBX, X86_64_RCX, X86_64_RDX, X86_64_RSI, X86_64_RDI, X86_64_RBP, X86_64_RSP,
    PC,         NONE,       NONE,       NONE,       NONE,       NONE,       NONE,       NONE,
    8,          9,          10,         11,         12,         13,         14,         15};
static const uint8_t i386_numbers[] = {I386_EAX, I386_EBX, I386_ECX, I386_EDX, I386_ESI,
                                       I386_EDI, I386_EBP, I386_ESP, PC};

uint64_t perf_register_mask(enum arch machine) {
    return machine == ARCH_ARM64 ? (UINT64_C(2) << ARM64_PC) - 1 : 0xff01ff;
}

static unsigned dwarf_number(enum arch arch, enum arch machine, unsigned index) {
    if (arch == ARCH_X86_64)
        return index < sizeof x86_64_numbers ? x86_64_numbers[index] : NONE;
    if (arch == ARCH_I386)
        return index < sizeof i386_numbers ? i386_numbers[index] : NONE;
    if (index == (machine == ARCH_ARM64 ? ARM64_PC : ARM32_PC))
        return PC;
    return index < REGISTER_COUNT ? index : NONE;
}

static enum arch arch_of(enum arch machine, uint64_t abi) {
    if (abi == PERF_SAMPLE_REGS_ABI_32 && machine == ARCH_X86_64)
        return ARCH_I386;
    return abi == PERF_SAMPLE_REGS_ABI_32 && machine == ARCH_ARM64 ? ARCH_ARM32 : machine;
}

void perf_registers_read(struct cursor *cursor, enum arch machine, uint64_t mask,
                         struct registers *registers) {
    uint64_t abi = cursor_u64(cursor);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    registers->arch = arch_of(machine, abi);
    for (; mask; mask &= mask - 1) {
        uint64_t value = cursor_u64(cursor);
        if (abi == PERF_SAMPLE_REGS_ABI_32)
            value = (uint32_t)value;
        unsigned number = dwarf_number(registers->arch, machine, (unsigned)__builtin_ctzll(mask));
        if (number == PC)
            registers->pc = value;
        else if (number != NONE)
            registers_set(registers, number, value);
    }
}
