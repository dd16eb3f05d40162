/* The DWARF expressions that call-frame information uses. */
#include "unwind/cfi_general.h"

#include <dwarf.h>

enum { STACK_LIMIT = 32, STEP_LIMIT = 1000 };

struct evaluation {
    const struct walk *walk;
    uint64_t cfa;
    uint64_t stack[STACK_LIMIT];
    size_t depth;
    enum truncation failure;
    uint64_t unreadable;
};

static void fail(struct evaluation *state, enum truncation reason) {
    if (!state->failure)
        state->failure = reason;
}

static void push(struct evaluation *state, uint64_t value) {
    if (state->depth == STACK_LIMIT)
        fail(state, TRUNCATION_BAD_FRAME);
    else
        state->stack[state->depth++] =
            state->walk->machine->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t peek(struct evaluation *state, uint64_t below_top) {
    if (below_top < state->depth)
        return state->stack[state->depth - 1 - below_top];
    fail(state, TRUNCATION_BAD_FRAME);
    return 0;
}

static uint64_t pop(struct evaluation *state) {
    uint64_t value = peek(state, 0);
    state->depth -= state->depth > 0;
    return value;
}

static void push_register(struct evaluation *state, uint64_t number, uint64_t offset) {
    const struct walk *walk = state->walk;
    if (number == walk->machine->pc)
        push(state, walk->registers.pc + offset);
    else if (number < REGISTER_COUNT && registers_has(&walk->registers, (unsigned)number))
        push(state, walk->registers.values[number] + offset);
    else
        fail(state, TRUNCATION_UNKNOWN_REGISTER);
}

static void dereference(struct evaluation *state, uint64_t size) {
    uint64_t address = pop(state), word;
    if (walk_read(state->walk, address, &word)) {
        push(state, size < 8 ? word & ((UINT64_C(1) << size * 8) - 1) : word);
    } else {
        state->unreadable = address;
        fail(state, TRUNCATION_STACK_LIMIT);
    }
}

static bool combine(uint8_t atom, uint64_t a, uint64_t b, uint64_t *result) {
    int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;
    // clang-format off
    switch (atom) {
    case DW_OP_plus:  *result = a + b; return true;
    case DW_OP_minus: *result = a - b; return true;
    case DW_OP_mul:   *result = a * b; return true;
    case DW_OP_and:   *result = a & b; return true;
    case DW_OP_or:    *result = a | b; return true;
    case DW_OP_xor:   *result = a ^ b; return true;
    case DW_OP_shl:   *result = b < 64 ? a << b : 0; return true;
    case DW_OP_shr:   *result = b < 64 ? a >> b : 0; return true;
    case DW_OP_shra:  *result = (uint64_t)(signed_a >> MIN_OF(b, 63U)); return true;
    case DW_OP_mod:   *result = b ? a % b : 0; return b != 0;
    case DW_OP_eq:    *result = a == b; return true;
    case DW_OP_ne:    *result = a != b; return true;
    case DW_OP_lt:    *result = signed_a < signed_b; return true;
    case DW_OP_le:    *result = signed_a <= signed_b; return true;
    case DW_OP_gt:    *result = signed_a > signed_b; return true;
    case DW_OP_ge:    *result = signed_a >= signed_b; return true;
    default:          return false;
    }
    // clang-format on
}

static void apply_binary(struct evaluation *state, uint8_t atom) {
    uint64_t b = pop(state), a = pop(state), result;
    if (atom == DW_OP_swap) {
        push(state, b);
        push(state, a);
    } else if (combine(atom, a, b, &result)) {
        push(state, result);
    } else {
        fail(state, TRUNCATION_BAD_FRAME);
    }
}

static void apply_single(struct evaluation *state, const struct cfi_op *op) {
    // clang-format off
    switch (op->atom) {
    case DW_OP_nop:            break;
    case DW_OP_call_frame_cfa: push(state, state->cfa); break;
    case DW_OP_regx:           push_register(state, op->number, 0); break;
    case DW_OP_bregx:          push_register(state, op->number, op->number2); break;
    case DW_OP_deref:          dereference(state, 8); break;
    case DW_OP_deref_size:     dereference(state, op->number); break;
    case DW_OP_plus_uconst:    push(state, pop(state) + op->number); break;
    case DW_OP_neg:            push(state, -pop(state)); break;
    case DW_OP_not:            push(state, ~pop(state)); break;
    case DW_OP_drop:           pop(state); break;
    case DW_OP_dup:            push(state, peek(state, 0)); break;
    case DW_OP_over:           push(state, peek(state, 1)); break;
    case DW_OP_pick:           push(state, peek(state, op->number)); break;
    default:                   apply_binary(state, op->atom);
    }
    // clang-format on
}

static void apply(struct evaluation *state, const struct cfi_op *op) {
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        push(state, op->atom - DW_OP_lit0);
    else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        push(state, op->number);
    else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        push_register(state, op->atom - DW_OP_breg0, op->number);
    else
        apply_single(state, op);
}

/* The index of the operation that a branch leads to. */
static size_t branch_target(const struct cfi_op *ops, size_t count, const struct cfi_op *branch) {
    enum { BRANCH_SIZE = 3 };
    uint16_t offset = (uint16_t)(branch->offset + BRANCH_SIZE + branch->number);
    size_t index = 0;
    while (index < count && ops[index].offset != offset)
        index++;
    return index;
}

enum truncation cfi_evaluate(const struct walk *walk, const struct cfi_row *row,
                             struct cfi_rule rule, uint64_t cfa, uint64_t *result) {
    struct evaluation state = {.walk = walk, .cfa = cfa};
    const struct cfi_op *ops = row->ops + rule.first;
    for (size_t next = 0, steps = 0; next < rule.count && !state.failure; steps++) {
        const struct cfi_op *op = &ops[next++];
        if (steps == STEP_LIMIT)
            fail(&state, TRUNCATION_BAD_FRAME);
        else if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
            apply(&state, op);
        else if (op->atom == DW_OP_skip || pop(&state))
            next = branch_target(ops, rule.count, op);
    }
    uint64_t value = pop(&state);
    *result = state.failure ? state.unreadable : value;
    return state.failure;
}
