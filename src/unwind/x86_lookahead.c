#include "unwind/x86_lookahead.h"

enum { WORD = 8, INSTRUCTION_BUDGET = 4096 };

/* The operations of opcodes 81 and 83, and of FF. */
enum { ADD = 0, AND = 4, SUBTRACT = 5, COMPARE = 7 };
enum { CALL = 2, JUMP = 4, PUSH = 6 };

/* What an instruction comes to, besides the sights. */
enum { GO_ON = -1, DEAD_END = SIGHT_NOTHING };

static const struct value unknown = {0};

static struct value plus(struct value value, int64_t offset) {
    return (struct value){value.bits + (uint64_t)offset, value.known};
}

struct value lookahead_load(const struct lookahead *ahead, struct value base, int64_t offset) {
    struct value address = plus(base, offset), value = unknown;
    if (!address.known)
        return unknown;
    for (size_t i = ahead->path.store_count; i-- > 0;)
        if (ahead->stores[i].address == address.bits)
            return ahead->stores[i].value;
    value.known = walk_read(ahead->walk, address.bits, &value.bits);
    return value;
}

static int store(struct lookahead *ahead, struct value address, struct value value) {
    size_t *count = &ahead->path.store_count;
    if (*count == LOOKAHEAD_STORE_LIMIT)
        return DEAD_END;
    if (address.known) {
        ahead->stores[*count].address = address.bits;
        ahead->stores[(*count)++].value = value;
    }
    return GO_ON;
}

static int push(struct lookahead *ahead, struct value value) {
    struct value *sp = &ahead->path.registers[RSP];
    *sp = plus(*sp, -WORD);
    return store(ahead, *sp, value);
}

static struct value pop(struct lookahead *ahead) {
    struct value *sp = &ahead->path.registers[RSP];
    *sp = plus(*sp, WORD);
    return lookahead_load(ahead, *sp, -WORD);
}

/* Once sp is lost, so is what is pushed; rbp is then only ever saved and restored. */
static int set(struct lookahead *ahead, unsigned number, struct value value) {
    struct value *registers = ahead->path.registers;
    if (number != RBP || value.known || registers[RSP].known)
        registers[number] = value;
    return GO_ON;
}

static struct value address_of(const struct lookahead *ahead, const struct instruction *op) {
    if (!op->in_memory || op->indexed || op->base == NO_BASE)
        return unknown;
    return plus(ahead->path.registers[op->base], op->displacement);
}

/* Other registers may have been changed by instructions that are not followed, so only these two
 * are believed to point into the stack. */
static struct value slot_of(const struct lookahead *ahead, const struct instruction *op) {
    return op->base == RSP || op->base == RBP ? address_of(ahead, op) : unknown;
}

static struct value read_operand(const struct lookahead *ahead, const struct instruction *op) {
    return op->in_memory ? lookahead_load(ahead, slot_of(ahead, op), 0)
                         : ahead->path.registers[op->base];
}

static int write_operand(struct lookahead *ahead, const struct instruction *op,
                         struct value value) {
    return op->in_memory ? store(ahead, slot_of(ahead, op), value) : set(ahead, op->base, value);
}

static struct value if_wide(const struct instruction *op, struct value value) {
    return op->wide ? value : unknown;
}

static int compute(struct lookahead *ahead, const struct instruction *op) {
    unsigned operation = op->reg & 7;
    if (op->in_memory || operation == COMPARE)
        return GO_ON;
    struct value value = if_wide(op, ahead->path.registers[op->base]);
    if (operation == ADD || operation == SUBTRACT)
        return set(ahead, op->base, plus(value, operation == ADD ? op->immediate : -op->immediate));
    value.bits &= (uint64_t)op->immediate;
    return set(ahead, op->base, operation == AND ? value : unknown);
}

static bool is_inside(const struct lookahead *ahead, uint64_t address) {
    return address - ahead->code_start < ahead->code.left;
}

static bool is_first_visit(struct lookahead *ahead) {
    uint64_t hash = ahead->path.pc % LOOKAHEAD_SEEN_BITS;
    bool seen = ahead->seen[hash / 8] >> hash % 8 & 1;
    ahead->seen[hash / 8] |= 1 << hash % 8;
    return !seen;
}

static int jump(struct lookahead *ahead, int64_t distance) {
    if (!is_first_visit(ahead))
        return DEAD_END;
    ahead->path.pc += (uint64_t)distance;
    return is_inside(ahead, ahead->path.pc) ? GO_ON : SIGHT_JUMP_OUT;
}

static int branch(struct lookahead *ahead, int64_t distance) {
    if (!is_first_visit(ahead))
        return DEAD_END;
    uint64_t target = ahead->path.pc + (uint64_t)distance;
    if (ahead->fork_count < LOOKAHEAD_FORK_LIMIT && is_inside(ahead, target)) {
        ahead->forks[ahead->fork_count] = ahead->path;
        ahead->forks[ahead->fork_count++].pc = target;
    }
    return GO_ON;
}

static int run_indirect(struct lookahead *ahead, const struct instruction *op) {
    switch (op->reg & 7) {
    case CALL:
        return SIGHT_CALL;
    case JUMP:
        ahead->target = read_operand(ahead, op);
        return !op->in_memory ? SIGHT_JUMP_REGISTER
               : op->indexed  ? SIGHT_JUMP_TABLE
                              : SIGHT_JUMP_MEMORY;
    case PUSH:
        return push(ahead, read_operand(ahead, op));
    default:
        return GO_ON;
    }
}

/* Instructions that come in rows of 8 or 16. */
static int run_family(struct lookahead *ahead, const struct instruction *op) {
    switch (op->opcode & ~7U) {
    case 0x50:
        return push(ahead, ahead->path.registers[op->reg]);
    case 0x58:
        return set(ahead, op->reg, pop(ahead));
    case 0xb8:
        return set(ahead, op->reg, unknown);
    case 0x70:
    case 0x78:
    case OPCODE_0F + 0x80:
    case OPCODE_0F + 0x88:
        return branch(ahead, op->immediate);
    default:
        return GO_ON;
    }
}

static int run(struct lookahead *ahead, const struct instruction *op) {
    switch (op->opcode) {
    case 0x00: /* memory not yet filled, */
        return op->size == 2 && op->base == RAX && op->reg == RAX ? DEAD_END : GO_ON;
    case 0xcc: /* or filler */
    case 0xf4:
        return DEAD_END;
    case 0x01: /* add, sub and xor of registers */
    case 0x29:
    case 0x31:
        return op->in_memory ? GO_ON : set(ahead, op->base, unknown);
    case 0x03:
    case 0x2b:
    case 0x33:
        return set(ahead, op->reg, unknown);
    case 0x68: /* push of a constant, or of the flags */
    case 0x6a:
    case 0x9c:
        return push(ahead, unknown);
    case 0x9d:
        pop(ahead);
        return GO_ON;
    case 0x8f:
        return write_operand(ahead, op, pop(ahead));
    case 0x81:
    case 0x83:
        return compute(ahead, op);
    case 0x89: /* mov */
        return write_operand(ahead, op, if_wide(op, ahead->path.registers[op->reg]));
    case 0x8b:
        return set(ahead, op->reg, if_wide(op, read_operand(ahead, op)));
    case 0xc7:
        return write_operand(ahead, op, unknown);
    case 0x8d: /* lea */
        return set(ahead, op->reg, if_wide(op, address_of(ahead, op)));
    case 0xc2: /* Microsoft's compiler writes "ret 0" */
        return op->immediate ? DEAD_END : SIGHT_RETURN;
    case 0xc3:
        return SIGHT_RETURN;
    case 0xc9:
        return SIGHT_LEAVE;
    case 0xe8:
        return SIGHT_CALL;
    case 0xe9:
    case 0xeb:
        return jump(ahead, op->immediate);
    case 0xff:
        return run_indirect(ahead, op);
    default:
        return run_family(ahead, op);
    }
}

static enum sight follow_path(struct lookahead *ahead) {
    int outcome = GO_ON;
    for (struct instruction op; outcome == GO_ON; ahead->budget--) {
        if (!ahead->budget || !is_inside(ahead, ahead->path.pc) ||
            !instruction_decode(cursor_at(ahead->code, ahead->path.pc - ahead->code_start), &op))
            return SIGHT_NOTHING;
        ahead->path.pc += op.size;
        outcome = run(ahead, &op);
    }
    return (enum sight)outcome;
}

/* Finishes the instruction that was last reported, if the path goes on after it. */
static bool resume(struct lookahead *ahead) {
    if (ahead->sight == SIGHT_CALL) {
        set(ahead, RAX, unknown);
    } else if (ahead->sight == SIGHT_LEAVE) {
        set(ahead, RSP, ahead->path.registers[RBP]);
        set(ahead, RBP, pop(ahead));
    }
    return ahead->sight <= SIGHT_LEAVE;
}

enum sight lookahead_next(struct lookahead *ahead) {
    ahead->sight = resume(ahead) ? follow_path(ahead) : SIGHT_NOTHING;
    while (!ahead->sight && ahead->fork_count) {
        ahead->path = ahead->forks[--ahead->fork_count];
        ahead->sight = follow_path(ahead);
    }
    return ahead->sight;
}

void lookahead_begin(struct lookahead *ahead, const struct walk *walk, struct cursor code,
                     uint64_t code_start) {
    ahead->path = (struct path){walk->registers.pc};
    for (unsigned i = 0; i < GENERAL_REGISTERS; i++) {
        unsigned number = x86_64_dwarf_number((uint8_t)i);
        if (registers_has(&walk->registers, number))
            set(ahead, i, value_of(walk->registers.values[number]));
    }
    ahead->walk = walk;
    ahead->code = code;
    ahead->code_start = code_start;
    ahead->sight = SIGHT_NOTHING;
    ahead->budget = INSTRUCTION_BUDGET;
    ahead->fork_count = 0;
    memset(ahead->seen, 0, sizeof ahead->seen);
}
