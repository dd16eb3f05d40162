#include "sampler/signal/agent/context.h"

#define SVC_0 UINT32_C(0xd4000001)

enum { SMALLEST_PAGE = 4096 };

struct chunk {
    uint64_t words[4];
} __attribute__((packed, may_alias));

/* The kernel's layout, spelled out so that this file can be checked on any machine. */
struct saved_registers {
    uint64_t fault_address, regs[ARM64_SP], sp, pc;
} __attribute__((may_alias));

static const struct saved_registers *saved(const ucontext_t *context) {
    return (const struct saved_registers *)&context->uc_mcontext;
}

void context_read(const ucontext_t *context, struct registers *registers) {
    registers->arch = ARCH_ARM64;
    registers->known = 0;
    registers->pc = saved(context)->pc;
    for (unsigned i = 0; i < ARM64_SP; i++)
        registers_set(registers, i, saved(context)->regs[i]);
    registers_set(registers, ARM64_SP, saved(context)->sp);
}

uintptr_t context_sp(const ucontext_t *context) {
    return saved(context)->sp;
}

/* The page before pc's may be unmapped. */
bool context_follows_system_call(const ucontext_t *context) {
    uint64_t pc = saved(context)->pc;
    return pc % SMALLEST_PAGE && pc % 4 == 0 && ((const uint32_t *)pc)[-1] == SVC_0;
}

void copy_bytes(void *to, const void *from, size_t size) {
    size_t chunks = size / sizeof(struct chunk);
    for (size_t i = 0; i < chunks; i++)
        ((struct chunk *)to)[i] = ((const struct chunk *)from)[i];
    for (size_t i = chunks * sizeof(struct chunk); i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
}
