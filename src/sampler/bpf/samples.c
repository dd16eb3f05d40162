#include "sampler/bpf/samples.h"

#include <linux/perf_event.h>

enum { X86_PC = 16, X86_CS = 17, X86_SP = 19, X86_R14 = 1, X86_32_BIT_CS = 0x23 };
enum { ARM64_G = 28, ARM64_PC = 32, ARM64_PSTATE = 33, ARM64_32_BIT_MODE = 0x10 };

/* The word of struct pt_regs for each DWARF number. */
static const uint8_t x86_64_words[] = {10, 12, 11, 5, 13, 14, 4,       X86_SP,
                                       9,  8,  7,  6, 3,  2,  X86_R14, 0};
static const uint8_t i386_words[] = {10, 11, 12, 5, X86_SP, 4, 13, 14};

struct register_layout copied_register_layout(void) {
    static const struct register_layout layouts[ARCH_COUNT] = {
        [ARCH_X86_64] = {21, X86_SP, X86_R14, X86_CS, .user_mask = 3, .user_value = 3,
                         .signal_sp = 144},
        [ARCH_ARM64] = {34, ARM64_SP, ARM64_G, ARM64_PSTATE, .user_mask = 0xf, .user_value = 0,
                        .signal_sp = 416},
    };
    return layouts[ARCH_HOST];
}

static void read_x86(const __u64 *words, struct registers *registers) {
    bool narrow = (uint16_t)words[X86_CS] == X86_32_BIT_CS;
    registers->arch = narrow ? ARCH_I386 : ARCH_X86_64;
    registers->pc = words[X86_PC];
    for (unsigned i = 0; i < (narrow ? COUNT_OF(i386_words) : COUNT_OF(x86_64_words)); i++)
        registers_set(registers, i,
                      narrow ? (uint32_t)words[i386_words[i]] : words[x86_64_words[i]]);
}

static void read_arm64(const __u64 *words, struct registers *registers) {
    registers->arch = words[ARM64_PSTATE] & ARM64_32_BIT_MODE ? ARCH_ARM32 : ARCH_ARM64;
    registers->pc = words[ARM64_PC];
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        registers_set(registers, i, words[i]);
}

/* A chain that the kernel had made for the event itself begins with a mark of whose it is. */
static struct address_chain chain_of(const __u64 *addresses, int size) {
    size_t count = size > 0 ? (size_t)size / sizeof *addresses : 0;
    bool marked = count && addresses[0] >= (uint64_t)PERF_CONTEXT_MAX;
    return (struct address_chain){(const uint64_t *)addresses + marked, count - marked};
}

static struct stack_copy stack_of(struct cursor record, const struct copied_stack *copied,
                                  uint64_t sp) {
    static const enum truncation reasons[] = {[STACK_END_TOP] = TRUNCATION_OTHER_STACK,
                                              [STACK_END_LIMIT] = TRUNCATION_STACK_LIMIT,
                                              [STACK_END_GAP] = TRUNCATION_STACK_GAP};
    size_t skipped = MIN_OF(sp - copied->start, copied->size), size = copied->size - skipped;
    struct cursor bytes = cursor_at(record, copied->offset + skipped);
    return (struct stack_copy){cursor_bytes(&bytes, size), sp, size, reasons[copied->end]};
}

void copied_sample_decode(struct cursor record, struct raw_sample *sample) {
    const struct copied_sample *copied = (const void *)record.next;
    *sample = (struct raw_sample){
        .mode = copied->in_user   ? MODE_USER
                : copied->is_idle ? MODE_IDLE
                                  : MODE_SYSTEM,
        .kernel_chain = chain_of(copied->kernel_chain, copied->kernel_chain_size),
        .user_chain = chain_of(copied->user_chain, copied->user_chain_size),
    };
    if (!copied->has_registers)
        return;
    (ARCH_HOST == ARCH_ARM64 ? read_arm64 : read_x86)(copied->registers, &sample->registers);
    if (!machine_for(sample->registers.arch)) {
        /* Its stack cannot be walked, but the first frame can be named. */
        sample->user_chain =
            (struct address_chain){(const uint64_t *)&copied->registers[ARM64_PC], 1};
        return;
    }
    sample->stack =
        stack_of(record, &copied->stack, copied->registers[copied_register_layout().sp]);
    if (copied->interrupted.size)
        sample->interrupted_stack =
            stack_of(record, &copied->interrupted, copied->interrupted.start);
}
