#include "object/pe/leaves.h"

#include "unwind/x86_instruction.h"

enum { STRETCH_LIMIT = 256 * 1024, REACH = 16 * 1024, FUNCTION_ALIGNMENT = 16 };

enum {
    SHORT_BRANCH = 0x70,
    NOP = 0x90,
    RETURN_AND_POP = 0xc2,
    RETURN = 0xc3,
    BREAKPOINT = 0xcc,
    CALL = 0xe8,
    JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    INDIRECT = 0xff,
    INDIRECT_CALL = 2,
    INDIRECT_JUMP = 4,
    LONG_NOP = OPCODE_0F + 0x1f,
    BRANCH = OPCODE_0F + 0x80,
};

struct sweep {
    struct cursor code;
    uint64_t pc;
};

static bool is_padding(const struct instruction *instruction) {
    return instruction->opcode == BREAKPOINT || instruction->opcode == LONG_NOP ||
           (instruction->opcode == NOP && instruction->reg == RAX);
}

static bool is_indirect_jump(const struct instruction *instruction) {
    return instruction->opcode == INDIRECT && (instruction->reg & 7) == INDIRECT_JUMP;
}

static void advance(struct sweep *sweep, const struct instruction *instruction) {
    cursor_bytes(&sweep->code, instruction->size);
    sweep->pc += instruction->size;
}

static bool sees(const struct sweep *sweep, unsigned opcode) {
    struct instruction next;
    return instruction_decode(sweep->code, &next) && next.opcode == opcode;
}

/* A jump to where a function could start may be a tail call. So may a branch, but it rarely is. */
static bool stays_within(const struct sweep *after, const struct instruction *instruction) {
    uint64_t target = after->pc + (uint64_t)instruction->immediate;
    if (instruction->immediate < 0 || (uint64_t)instruction->immediate >= after->code.left)
        return false;
    if (instruction->opcode == JUMP || instruction->opcode == SHORT_JUMP)
        return target % FUNCTION_ALIGNMENT != 0;
    return (instruction->opcode & ~0xfU) == SHORT_BRANCH || (instruction->opcode & ~0xfU) == BRANCH;
}

/* A call that is followed by padding does not return. */
static bool goes_on(const struct sweep *after, const struct instruction *instruction) {
    unsigned opcode = instruction->opcode;
    struct instruction next;
    if (opcode == CALL || (opcode == INDIRECT && (instruction->reg & 7) == INDIRECT_CALL))
        return !instruction_decode(after->code, &next) || !is_padding(&next);
    return opcode != RETURN && opcode != RETURN_AND_POP && opcode != JUMP && opcode != SHORT_JUMP &&
           opcode != BREAKPOINT && !is_indirect_jump(instruction);
}

/* Up to the first return or jump that no branch leads past. Linkers pad with breakpoints, which
 * ends a function for certain. False if it meets what it cannot decode. */
static bool pass_function(struct sweep *sweep) {
    uint64_t furthest = 0;
    for (struct instruction next; instruction_decode(sweep->code, &next);) {
        advance(sweep, &next);
        if (stays_within(sweep, &next))
            furthest = MAX_OF(furthest, sweep->pc + (uint64_t)next.immediate);
        if (!goes_on(sweep, &next) && (sweep->pc > furthest || sees(sweep, BREAKPOINT)))
            return true;
    }
    return false;
}

static struct address_range find_function(struct sweep sweep, uint64_t address) {
    for (bool is_sound = true; is_sound;) {
        for (struct instruction next; instruction_decode(sweep.code, &next) && is_padding(&next);)
            advance(&sweep, &next);
        uint64_t start = sweep.pc;
        if (start > address)
            break;
        is_sound = pass_function(&sweep);
        if (address < sweep.pc)
            return (struct address_range){start, sweep.pc};
    }
    return (struct address_range){0};
}

struct address_range pe_leaf_at(const struct pe_file *file, struct address_range stretch,
                                uint64_t address) {
    if (file->headers.arch != ARCH_X86_64 || address - stretch.start > STRETCH_LIMIT)
        return (struct address_range){0};
    struct buffer bytes = {0};
    uint64_t size = MIN_OF(stretch.end, address + REACH) - stretch.start;
    struct sweep sweep = {pe_file_load(file, stretch.start, size, &bytes), stretch.start};
    struct address_range function = find_function(sweep, address);
    vec_free(&bytes);
    return function;
}

size_t pe_thunk_at(const struct pe_file *file, uint64_t address, uint64_t *slot) {
    uint8_t room[8];
    struct instruction jump;
    if (file->headers.arch != ARCH_X86_64 ||
        !instruction_decode(pe_file_read(file, address, room, sizeof room), &jump) ||
        !is_indirect_jump(&jump) || jump.base != NO_BASE || jump.indexed)
        return 0;
    *slot = address + jump.size + (uint64_t)jump.displacement;
    return jump.size;
}
