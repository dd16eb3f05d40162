/* x86-64 and i386. */
#include "base/cursor.h"
#include "unwind/walk.h"

enum {
    CALL_DIRECT = 0xe8,
    CALL_INDIRECT = 0xff,
    PUSH_FP = 0x55,
    RETURN = 0xc3,
    RETURN_AND_POP = 0xc2,
    REPEAT = 0xf3,
    REX_W = 0x48,
    LONGEST_CALL = 7,
};

static bool read_code(const struct walk *walk, uint64_t address, void *bytes, size_t size) {
    return walk->finder->read(walk->finder, address, bytes, size);
}

/* The length of an indirect call from its opcode on, or 0 if these bytes begin none. */
static size_t indirect_call_size(const uint8_t *code) {
    unsigned mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;
    if (code[0] != CALL_INDIRECT || operation != 2)
        return 0;
    if (mode == 3)
        return 2;
    bool scaled = base == 4;
    bool absolute = mode == 0 && (scaled ? (code[2] & 7) == 5 : base == 5);
    return 2 + scaled + (mode == 1) + (mode == 2 || absolute ? 4 : 0);
}

static struct call_site call_before(const struct walk *walk, uint64_t return_address) {
    uint8_t code[LONGEST_CALL + 1] = {0};
    if (!read_code(walk, return_address - LONGEST_CALL, code, LONGEST_CALL))
        return (struct call_site){0};
    struct cursor direct = cursor_over(code + LONGEST_CALL - 5, 5);
    if (cursor_u8(&direct) == CALL_DIRECT) {
        uint64_t target = return_address + (int32_t)cursor_u32(&direct);
        target &= walk->machine->address_mask;
        if (walk->finder->find(walk->finder, target))
            return (struct call_site){true, target};
    }
    for (size_t size = 2; size <= LONGEST_CALL; size++)
        if (indirect_call_size(code + LONGEST_CALL - size) == size)
            return (struct call_site){.is_call = true};
    return (struct call_site){0};
}

static bool moves_sp_to_fp_32(const uint8_t *code, size_t size, uint64_t address) {
    return size >= 2 &&
           ((code[0] == 0x89 && code[1] == 0xe5) || (code[0] == 0x8b && code[1] == 0xec));
}

static bool moves_sp_to_fp_64(const uint8_t *code, size_t size, uint64_t address) {
    return size >= 3 && code[0] == REX_W && moves_sp_to_fp_32(code + 1, size - 1, address);
}

static bool is_branch_mark(const uint8_t *code) {
    return code[0] == REPEAT && code[1] == 0x0f && code[2] == 0x1e && (code[3] & 0xfe) == 0xfa;
}

static bool is_bare(const struct walk *walk, uint64_t pc, struct bare_frame *frame) {
    const struct machine *machine = walk->machine;
    uint8_t bytes[5] = {0};
    const uint8_t *code = bytes + 1;
    if (!read_code(walk, pc - 1, bytes, sizeof bytes) && !read_code(walk, pc, bytes + 1, 4) &&
        !read_code(walk, pc, bytes + 1, 1))
        return false;
    if (bytes[0] == PUSH_FP && machine->sets_frame_pointer(code, 4, pc)) {
        *frame = (struct bare_frame){2 * machine->word_size, true};
        return true;
    }
    *frame = (struct bare_frame){machine->word_size, false};
    return code[0] == RETURN || code[0] == RETURN_AND_POP ||
           (code[0] == REPEAT && code[1] == RETURN) || is_branch_mark(code) ||
           (code[0] == PUSH_FP && machine->sets_frame_pointer(code + 1, 3, pc));
}

/* The first `sub $N, %rsp`. */
static uint64_t local_size(const struct walk *walk, uint64_t start) {
    enum { SUBTRACT_BYTE = 0x83, SUBTRACT_WORD = 0x81, FROM_SP = 0xec };
    uint8_t code[64];
    size_t size = read_code(walk, start, code, sizeof code) ? sizeof code : 0;
    for (struct cursor rest = cursor_over(code, size); rest.left >= 6; cursor_u8(&rest)) {
        struct cursor instruction = rest;
        uint8_t opcode = cursor_u8(&instruction);
        if ((opcode == SUBTRACT_BYTE || opcode == SUBTRACT_WORD) &&
            cursor_u8(&instruction) == FROM_SP)
            return cursor_uint(&instruction, opcode == SUBTRACT_BYTE ? 1 : 4);
    }
    return 0;
}

static bool code_is(const struct walk *walk, uint64_t address, const uint8_t *expected,
                    size_t size) {
    uint8_t code[16];
    return read_code(walk, address, code, size) && memcmp(code, expected, size) == 0;
}

static bool is_signal_return_64(const struct walk *walk, uint64_t address) {
    static const uint8_t rt_sigreturn[] = {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05};
    return code_is(walk, address, rt_sigreturn, sizeof rt_sigreturn);
}

static bool is_signal_return_32(const struct walk *walk, uint64_t address) {
    static const uint8_t sigreturn[] = {0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80};
    static const uint8_t rt_sigreturn[] = {0xb8, 173, 0, 0, 0, 0xcd, 0x80};
    return code_is(walk, address, sigreturn, sizeof sigreturn) ||
           code_is(walk, address, rt_sigreturn, sizeof rt_sigreturn);
}

/* musl and Go have no table for their trampolines. The handler's return leaves sp at a ucontext. */
static bool leave_signal_64(struct walk *walk) {
    static const uint8_t saved_order[] = {8,          9,          10,         11,
                                          12,         13,         14,         15,
                                          X86_64_RDI, X86_64_RSI, X86_64_RBP, X86_64_RBX,
                                          X86_64_RDX, X86_64_RAX, X86_64_RCX, X86_64_RSP};
    enum { SAVED_REGISTERS_OFFSET = 40 };
    struct registers saved = {.arch = ARCH_X86_64};
    uint64_t at = walk_sp(walk) + SAVED_REGISTERS_OFFSET, value = 0;
    if (!is_signal_return_64(walk, walk->registers.pc) ||
        !walk_read(walk, at + 8 * COUNT_OF(saved_order), &saved.pc))
        return false;
    for (size_t i = 0; i < COUNT_OF(saved_order) && walk_read(walk, at + 8 * i, &value); i++)
        registers_set(&saved, saved_order[i], value);
    walk->registers = saved;
    walk->interrupted = true;
    return true;
}

const struct machine machine_x86_64 = {
    .word_size = 8,
    .sp = X86_64_RSP,
    .fp = X86_64_RBP,
    .link = NO_REGISTER,
    .pc = 16,
    .preserved = 1 << X86_64_RBX | 1 << X86_64_RBP | 0xf << 12,
    .address_mask = UINT64_MAX,
    .call_before = call_before,
    .is_bare = is_bare,
    .local_size = local_size,
    .sets_frame_pointer = moves_sp_to_fp_64,
    .is_signal_return = is_signal_return_64,
    .leave_signal = leave_signal_64,
};

const struct machine machine_i386 = {
    .word_size = 4,
    .sp = I386_ESP,
    .fp = I386_EBP,
    .link = NO_REGISTER,
    .pc = 8,
    .preserved = 1 << I386_EBX | 1 << I386_EBP | 1 << I386_ESI | 1 << I386_EDI,
    .address_mask = UINT32_MAX,
    .call_before = call_before,
    .is_bare = is_bare,
    .local_size = local_size,
    .sets_frame_pointer = moves_sp_to_fp_32,
    .is_signal_return = is_signal_return_32,
};
