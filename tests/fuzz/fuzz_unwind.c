/* The walk over arbitrary registers, stack bytes, machine code and call-frame rows, which are the
 * parts in that order. The code is mapped once for each way of stepping through it. */
#include "walking.h"

#include "runtime/jit/frame_rule.h"
#include "unwind/cfi.h"
#include "unwind/frame_pointer.h"

enum { RANGE_SIZE = 0x10000, RANGE_COUNT = 4, ROW_SPAN = 16, CHAIN_LIMIT = 8 };

struct space {
    struct code_finder finder;
    struct cfi_source source;
    struct stepper jit, trampoline, unknown;
    struct code_range ranges[RANGE_COUNT];
    struct cursor code, rows;
};

static const struct code_range *find(struct code_finder *finder, uint64_t address) {
    uint64_t index = address / RANGE_SIZE - 1;
    return index < RANGE_COUNT ? &CONTAINER_OF(finder, struct space, finder)->ranges[index] : NULL;
}

static bool read_code(struct code_finder *finder, uint64_t address, void *bytes, size_t size) {
    struct cursor code =
        cursor_at(CONTAINER_OF(finder, struct space, finder)->code, address % RANGE_SIZE);
    const uint8_t *found = find(finder, address) ? cursor_bytes(&code, size) : NULL;
    if (found)
        memcpy(bytes, found, size);
    return found;
}

/* Each part holds for ROW_SPAN bytes of code, and an empty one is no row. */
static struct cursor row_at(struct cfi_source *source, uint64_t address) {
    struct cursor rows = CONTAINER_OF(source, struct space, source)->rows;
    for (uint64_t i = 0; i < address / ROW_SPAN && rows.left; i++)
        fuzz_next_part(&rows);
    return fuzz_next_part(&rows);
}

static uint64_t operand(struct cursor *bytes) {
    int8_t small = (int8_t)cursor_u8(bytes);
    return small == INT8_MIN ? cursor_u64(bytes) : (uint64_t)(int64_t)small;
}

/* A byte with the kind and the number of operations; for each of those, an atom and two operands.
 */
static struct cfi_rule read_rule(struct cursor *bytes, struct cfi_row *row) {
    uint8_t head = cursor_u8(bytes);
    struct cfi_rule rule = {head & 3, (uint16_t)row->op_count};
    for (; rule.how >= CFI_SAVED_AT && rule.count < head >> 2 && row->op_count < CFI_OP_LIMIT;
         rule.count++) {
        struct cfi_op *op = &row->ops[row->op_count++];
        op->atom = cursor_u8(bytes);
        op->offset = 3 * rule.count;
        op->number = operand(bytes);
        op->number2 = operand(bytes);
    }
    return rule;
}

static bool find_row(struct cfi_source *source, uint64_t address, uint32_t wanted,
                     struct cfi_row *row) {
    struct cursor bytes = row_at(source, address);
    if (!bytes.left)
        return false;
    memset(row, 0, offsetof(struct cfi_row, ops));
    row->end = address - address % ROW_SPAN + ROW_SPAN;
    row->signal_frame = cursor_u8(&bytes) & 1;
    row->cfa = read_rule(&bytes, row);
    row->return_address = read_rule(&bytes, row);
    while (bytes.left) {
        unsigned number = cursor_u8(&bytes) % REGISTER_COUNT;
        row->registers[number] = read_rule(&bytes, row);
    }
    return true;
}

static struct address_range function_before(struct cfi_source *source, uint64_t address) {
    for (uint64_t end = MIN_OF(address / ROW_SPAN, 32U) + 1; end > 0; end--)
        if (row_at(source, (end - 1) * ROW_SPAN).left)
            return (struct address_range){(end - 1) * ROW_SPAN, end * ROW_SPAN};
    return (struct address_range){0};
}

static enum code_role role_of(struct cfi_source *source, uint64_t address) {
    return address % ROW_SPAN ? ROLE_NONE : (enum code_role)(address / ROW_SPAN % 4);
}

static void free_nothing(struct cfi_source *source) {
}

static enum step step_jit(struct stepper *stepper, struct walk *walk,
                          const struct code_range *range) {
    struct cursor code = CONTAINER_OF(stepper, struct space, jit)->code;
    walk_emit(walk, NULL, walk_address(walk));
    struct code_excerpt excerpt = {code.next, range->start, code.left, code.left % 2};
    return frame_rule_step(frame_rule_of_code(walk, excerpt), walk);
}

static enum step step_trampoline(struct stepper *stepper, struct walk *walk,
                                 const struct code_range *range) {
    uint64_t size = CONTAINER_OF(stepper, struct space, trampoline)->code.left;
    walk_emit(walk, NULL, walk_address(walk));
    return frame_rule_step(frame_rule_of_trampoline(walk, range->start, size), walk);
}

/* Values count from the stack's start, so that small ones point into it. */
static struct registers read_registers(struct cursor bytes) {
    struct registers registers = {.arch = cursor_u8(&bytes) % ARCH_COUNT};
    registers.known = ~cursor_u32(&bytes);
    registers.pc = cursor_u32(&bytes);
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers.values[i] = STACK_START + operand(&bytes);
    return registers;
}

void fuzz(struct cursor input) {
    struct registers registers = read_registers(fuzz_next_part(&input));
    struct cursor stack = fuzz_next_part(&input), code = fuzz_next_part(&input);
    uint8_t *code_copy = xmemdup(code.left ? code.next : (const uint8_t *)"", code.left);
    struct space space = {
        .finder = {find, read_code},
        .source = {find_row, function_before, role_of, free_nothing},
        .jit = {step_jit},
        .trampoline = {step_trampoline},
        .unknown = {step_unknown_code},
        .code = cursor_over(code_copy, code.left),
        .rows = input,
    };
    struct stepper *steppers[RANGE_COUNT] = {cfi_stepper_new(&space.source), &space.jit,
                                             &space.trampoline, &space.unknown};
    for (uint64_t i = 0, start = RANGE_SIZE; i < RANGE_COUNT; i++, start += RANGE_SIZE)
        space.ranges[i] = (struct code_range){start, start + RANGE_SIZE, start, NULL, steppers[i]};
    uint64_t returns[CHAIN_LIMIT];
    struct walk walk = {&space.finder, .chain = {returns, 0, STACK_START + stack.left}};
    for (struct cursor words = stack; words.left && walk.chain.count < CHAIN_LIMIT;)
        returns[walk.chain.count++] = cursor_u64(&words);
    walk_and_check(&walk, &registers, stack);
    steppers[0]->free(steppers[0]);
    free(code_copy);
}
