/* Nearly every row says no more than where the return address and the frame pointer are. Such a row
 * becomes a rule of 8 bytes, found again with one look in a hash map. */
#include "unwind/bare_code.h"
#include "unwind/cfi_general.h"

#include <dwarf.h>

enum rule_kind {
    RULE_FROM_SP = 1,
    RULE_FROM_FP,
    RULE_ROOT,
    RULE_GENERAL,
    RULE_NO_ROW,
};

/* A cache that has this many begins again, so that memory is level however long perch runs. */
enum { RULE_LIMIT = 80000, ROW_LIMIT = 20000 };

struct rule {
    uint32_t kind : 3;
    /* The next byte begins a function and no call ends here, so a return to it was planted: it is
     * the entry of a fiber. */
    uint32_t before_planted : 1;
    uint32_t cfa_offset : 28;
    int16_t return_offset; /* from the CFA; 0 if it is still in the link register */
    int16_t fp_offset;     /* from the CFA; 0 if unchanged */
};

union packed_rule {
    struct rule rule;
    uint64_t bits;
};

struct cfi_stepper {
    struct stepper stepper;
    struct cfi_source *source;
    /* A large program shows new leaves for hours. Kept apart, they do not crowd out the callers. */
    struct map caller_rules, leaf_rules;
    struct map rows;
    struct bare_code bare;
};

/* Whether the rule is "CFA + offset", with the offset small. */
static bool is_cfa_relative(const struct cfi_row *row, struct cfi_rule rule, int16_t *offset) {
    const struct cfi_op *ops = row->ops + rule.first;
    if (rule.count < 1 || rule.count > 2 || ops[0].atom != DW_OP_call_frame_cfa ||
        (rule.count == 2 && ops[1].atom != DW_OP_plus_uconst))
        return false;
    int64_t wide = rule.count == 2 ? (int64_t)ops[1].number : 0;
    *offset = (int16_t)wide;
    return *offset == wide;
}

static bool compact_saved(const struct cfi_row *row, struct cfi_rule rule, int16_t *offset) {
    if (rule.how == CFI_SAME || rule.how == CFI_UNDEFINED)
        return true;
    return rule.how == CFI_SAVED_AT && is_cfa_relative(row, rule, offset) && *offset < 0;
}

static bool sp_is_cfa(const struct cfi_row *row, struct cfi_rule rule) {
    int16_t offset;
    return rule.how == CFI_SAME || rule.how == CFI_UNDEFINED ||
           (rule.how == CFI_VALUE && is_cfa_relative(row, rule, &offset) && offset == 0);
}

static struct rule compact(const struct machine *machine, const struct cfi_row *row) {
    if (row->return_address.how == CFI_UNDEFINED)
        return (struct rule){.kind = RULE_ROOT};
    const struct cfi_op *cfa = &row->ops[row->cfa.first];
    struct rule rule = {.kind = RULE_GENERAL};
    if (!row->signal_frame && row->cfa.count == 1 && cfa->atom == DW_OP_bregx &&
        (cfa->number == machine->sp || cfa->number == machine->fp) && cfa->number2 < 1 << 28 &&
        sp_is_cfa(row, row->registers[machine->sp]) &&
        compact_saved(row, row->return_address, &rule.return_offset) &&
        compact_saved(row, row->registers[machine->fp], &rule.fp_offset)) {
        rule.kind = cfa->number == machine->sp ? RULE_FROM_SP : RULE_FROM_FP;
        rule.cfa_offset = (uint32_t)cfa->number2;
    }
    return rule;
}

static bool is_before_planted(const struct cfi_stepper *self, const struct walk *walk,
                              uint64_t offset) {
    return self->source->function_before(self->source, offset + 1).start == offset + 1 &&
           !walk->machine->call_before(walk, walk_address(walk) + 1).is_call;
}

static struct map *rules_for(struct cfi_stepper *self, const struct walk *walk) {
    return walk->interrupted ? &self->leaf_rules : &self->caller_rules;
}

static struct rule make_rule(struct cfi_stepper *self, const struct walk *walk, uint64_t offset) {
    const struct machine *machine = walk->machine;
    struct cfi_row row;
    uint32_t wanted = UINT32_C(1) << machine->sp | UINT32_C(1) << machine->fp;
    bool has_row = self->source->row(self->source, offset, wanted, &row);
    union packed_rule packed = {has_row ? compact(machine, &row)
                                        : (struct rule){.kind = RULE_NO_ROW}};
    packed.rule.before_planted =
        (!has_row || row.end == offset + 1) && is_before_planted(self, walk, offset);
    struct map *rules = rules_for(self, walk);
    if (rules->count >= RULE_LIMIT)
        map_clear(rules);
    map_put(rules, offset, packed.bits);
    return packed.rule;
}

static void forget_rows(struct cfi_stepper *self) {
    map_each (entry, &self->rows)
        free(map_entry_pointer(entry));
    map_free(&self->rows);
}

/* It lasts until the next call. */
static const struct cfi_row *general_row(struct cfi_stepper *self, uint64_t offset) {
    const struct cfi_row *known = map_get_pointer(&self->rows, offset);
    if (known)
        return known;
    struct cfi_row row;
    if (!self->source->row(self->source, offset, UINT32_MAX, &row))
        return NULL;
    if (self->rows.count >= ROW_LIMIT)
        forget_rows(self);
    known = xmemdup(&row, offsetof(struct cfi_row, ops) + row.op_count * sizeof row.ops[0]);
    map_put_pointer(&self->rows, offset, known);
    return known;
}

static inline enum step step_compact(struct walk *walk, struct rule rule) {
    const struct machine *machine = walk->machine;
    struct registers *registers = &walk->registers;
    unsigned base = rule.kind == RULE_FROM_SP ? machine->sp : machine->fp;
    if (!registers_has(registers, base))
        return walk_stop(walk, TRUNCATION_UNKNOWN_REGISTER);
    uint64_t sp = walk_sp(walk), cfa = registers->values[base] + rule.cfa_offset, pc, fp;
    if (cfa < sp + (rule.return_offset != 0))
        return walk_stop(walk, TRUNCATION_BAD_FRAME);
    if (rule.return_offset) {
        if (!walk_read(walk, cfa + rule.return_offset, &pc))
            return walk_stop_unreadable(walk, cfa);
    } else if (registers_has(registers, machine->link)) {
        pc = registers->values[machine->link];
    } else {
        return walk_stop(walk, TRUNCATION_UNKNOWN_REGISTER);
    }
    /* A slot below sp has been popped already. */
    if (rule.fp_offset && cfa + rule.fp_offset >= sp) {
        if (!walk_read(walk, cfa + rule.fp_offset, &fp))
            return walk_stop_unreadable(walk, cfa);
        registers_set(registers, machine->fp, fp);
    }
    return cfi_is_end_mark(pc, cfa) ? STEP_ROOT : walk_return(walk, pc, cfa);
}

/* A signal's trampoline or a fiber's is returned to at its first byte, and is named by that. */
static void move_frame_to_pc(struct walk *walk, uint64_t pc_offset) {
    vec_last(&walk->frames).offset = pc_offset;
}

static enum step step_unusual(struct cfi_stepper *self, struct walk *walk,
                              const struct code_range *range, struct rule rule) {
    uint64_t pc_offset = walk->registers.pc - range->bias;
    bool planted = rule.before_planted && !walk->interrupted;
    if ((planted || rule.kind == RULE_NO_ROW) && walk->machine->leave_signal &&
        walk->machine->leave_signal(walk)) {
        move_frame_to_pc(walk, pc_offset);
        return STEP_ON;
    }
    const struct cfi_row *row =
        general_row(self, planted ? pc_offset : vec_last(&walk->frames).offset);
    bool signal_frame = row && row->signal_frame;
    if (planted || signal_frame)
        move_frame_to_pc(walk, pc_offset);
    if (planted && !signal_frame)
        return STEP_ROOT;
    if (rule.kind == RULE_FROM_FP && row && !registers_has(&walk->registers, walk->machine->fp))
        cfi_derive_frame_pointer(walk, range, row, self->source);
    return row ? cfi_step_general(walk, row) : bare_code_step(&self->bare, walk, range);
}

static enum step step(struct stepper *stepper, struct walk *walk, const struct code_range *range) {
    struct cfi_stepper *self = CONTAINER_OF(stepper, struct cfi_stepper, stepper);
    uint64_t offset = walk_address(walk) - range->bias;
    walk_emit(walk, range->code, offset);
    union packed_rule packed = {.bits = map_get(rules_for(self, walk), offset)};
    struct rule rule = packed.bits ? packed.rule : make_rule(self, walk, offset);
    if (rule.kind <= RULE_FROM_FP && !rule.before_planted && !walk->thorough)
        return step_compact(walk, rule);
    if (rule.kind == RULE_ROOT && !rule.before_planted)
        return STEP_ROOT;
    return step_unusual(self, walk, range, rule);
}

static void free_stepper(struct stepper *stepper) {
    struct cfi_stepper *self = CONTAINER_OF(stepper, struct cfi_stepper, stepper);
    forget_rows(self);
    map_free(&self->caller_rules);
    map_free(&self->leaf_rules);
    map_free(&self->bare.prologues);
    self->source->free(self->source);
    free(self);
}

struct stepper *cfi_stepper_new(struct cfi_source *source) {
    struct cfi_stepper *self = xcalloc(1, sizeof *self);
    self->stepper = (struct stepper){step, free_stepper};
    self->source = self->bare.source = source;
    return &self->stepper;
}
