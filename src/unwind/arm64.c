#include "base/cursor.h"
#include "unwind/walk.h"

#define RETURN 0xd65f03c0U
#define SIGN_RETURN_ADDRESS 0xd503233fU
#define AUTHENTICATE_RETURN_ADDRESS 0xd50323bfU
#define BRANCH_MARK 0xd503245fU

static uint32_t instruction_at(const struct walk *walk, uint64_t address) {
    uint32_t instruction = 0;
    bool read = address % 4 == 0 && walk->finder->read(walk->finder, address, &instruction, 4);
    return read ? instruction : 0;
}

static struct call_site call_before(const struct walk *walk, uint64_t return_address) {
    uint32_t instruction = instruction_at(walk, return_address - 4);
    if (instruction >> 26 == 0x25) { /* bl */
        int64_t words = (int32_t)(instruction << 6) >> 6;
        return (struct call_site){true, return_address - 4 + (uint64_t)(words * 4)};
    }
    /* blr, and its forms that authenticate */
    return (struct call_site){.is_call = (instruction & 0xfefff000) == 0xd63f0000};
}

/* add x29, sp, #n */
static bool is_frame_pointer_move(uint32_t instruction) {
    return (instruction & 0xffc003ff) == 0x910003fd;
}

static bool sets_frame_pointer(const uint8_t *code, size_t size, uint64_t address) {
    struct cursor cursor = cursor_over(code, size);
    return address % 4 == 0 && is_frame_pointer_move(cursor_u32(&cursor));
}

/* stp x29, x30, [sp, #-n]! */
static bool pushes_frame(uint32_t instruction) {
    return (instruction & 0xffe07fff) == 0xa9a07bfd;
}

static bool is_bare(const struct walk *walk, uint64_t pc, struct bare_frame *frame) {
    uint32_t instruction = instruction_at(walk, pc), previous = instruction_at(walk, pc - 4);
    if (is_frame_pointer_move(instruction) && pushes_frame(previous)) {
        *frame = (struct bare_frame){(uint16_t)((128 - (previous >> 15 & 127)) * 8), true};
        return true;
    }
    *frame = (struct bare_frame){0};
    return pushes_frame(instruction) || instruction == RETURN || instruction == BRANCH_MARK ||
           instruction == SIGN_RETURN_ADDRESS || instruction == AUTHENTICATE_RETURN_ADDRESS;
}

static bool is_signal_return(const struct walk *walk, uint64_t address) {
    const uint32_t load_rt_sigreturn = 0xd2801168, system_call = 0xd4000001;
    return instruction_at(walk, address) == load_rt_sigreturn &&
           instruction_at(walk, address + 4) == system_call;
}

static uint64_t stack_growth(uint32_t instruction) {
    if ((instruction & 0xff8003ff) == 0xd10003ff) /* sub sp, sp, #n */
        return (uint64_t)(instruction >> 10 & 0xfff) << (instruction >> 22 & 1 ? 12 : 0);
    uint32_t pair = instruction & 0xffe003e0;
    if (pair == 0xa9a003e0 || pair == 0x6da003e0) /* stp of x or d registers, [sp, #-n]! */
        return (128 - (instruction >> 15 & 127)) * 8;
    if ((instruction & 0xfbf00fe0) == 0xf8100fe0) /* str likewise */
        return 512 - (instruction >> 12 & 511);
    return 0;
}

/* b, bl, br, blr and ret */
static bool leaves_block(uint32_t instruction) {
    return (instruction & 0x7c000000) == 0x14000000 || instruction >> 25 == 0x6b;
}

/* GCC puts the frame record at the bottom of a frame, so the caller's sp does not follow it. */
static uint64_t size_above_record(const struct walk *walk, uint64_t prologue) {
    enum { LONGEST_PROLOGUE = 32 };
    uint64_t size = 0, below = instruction_at(walk, prologue) >> 10 & 0xfff;
    for (uint64_t back = 1; back <= LONGEST_PROLOGUE; back++) {
        uint32_t instruction = instruction_at(walk, prologue - 4 * back);
        if (leaves_block(instruction))
            break;
        size += stack_growth(instruction);
    }
    return size >= below + 16 ? size - below : 16;
}

static bool grows_stack(const struct walk *walk, uint64_t start, uint64_t end) {
    for (uint64_t address = start; address < end; address += 4)
        if (stack_growth(instruction_at(walk, address)))
            return true;
    return false;
}

/* The vDSO's trampoline has no table. The handler's return leaves sp at a siginfo and a ucontext.
 */
static bool leave_signal(struct walk *walk) {
    enum { SAVED_REGISTERS_OFFSET = 128 + 176 + 8 };
    struct registers saved = {.arch = ARCH_ARM64};
    uint64_t at = walk_sp(walk) + SAVED_REGISTERS_OFFSET, value = 0;
    if (!is_signal_return(walk, walk->registers.pc) ||
        !walk_read(walk, at + 8 * REGISTER_COUNT, &saved.pc))
        return false;
    for (unsigned i = 0; i < REGISTER_COUNT && walk_read(walk, at + 8 * i, &value); i++)
        registers_set(&saved, i, value);
    walk->registers = saved;
    walk->interrupted = true;
    return true;
}

const struct machine machine_arm64 = {
    .word_size = 8,
    .sp = ARM64_SP,
    .fp = ARM64_FP,
    .link = ARM64_LR,
    .pc = 32,
    .preserved = 0x7ffU << 19,
    .address_mask = (UINT64_C(1) << 48) - 1,
    .call_before = call_before,
    .is_bare = is_bare,
    .sets_frame_pointer = sets_frame_pointer,
    .is_signal_return = is_signal_return,
    .size_above_record = size_above_record,
    .grows_stack = grows_stack,
    .leave_signal = leave_signal,
};
