#include "unwind/cfi_general.h"

/* An epilogue's rows still place a register where it was saved, though it has been popped. */
static bool was_popped(const struct walk *walk, uint64_t address) {
    enum { RED_ZONE = 512 };
    return walk->interrupted && address < walk_sp(walk) && walk_sp(walk) - address <= RED_ZONE;
}

static enum truncation keep(const struct walk *walk, unsigned number, uint64_t *value) {
    if (!registers_has(&walk->registers, number))
        return TRUNCATION_UNKNOWN_REGISTER;
    *value = walk->registers.values[number];
    return TRUNCATION_NONE;
}

/* The caller's value of register `number`. Fails as cfi_evaluate does. */
static enum truncation recover(const struct walk *walk, const struct cfi_row *row,
                               struct cfi_rule rule, unsigned number, uint64_t cfa,
                               uint64_t *value) {
    if (rule.how == CFI_SAME || rule.how == CFI_UNDEFINED)
        return keep(walk, number, value);
    enum truncation failure = cfi_evaluate(walk, row, rule, cfa, value);
    if (failure || rule.how == CFI_VALUE)
        return failure;
    uint64_t address = *value;
    if (walk_read(walk, address, value))
        return TRUNCATION_NONE;
    return was_popped(walk, address) ? keep(walk, number, value) : TRUNCATION_STACK_LIMIT;
}

static struct registers recover_all(const struct walk *walk, const struct cfi_row *row,
                                    uint64_t cfa) {
    const struct machine *machine = walk->machine;
    struct registers caller = {.arch = walk->registers.arch};
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        struct cfi_rule rule = row->registers[number];
        bool has_rule = rule.how == CFI_SAVED_AT || rule.how == CFI_VALUE;
        uint64_t value;
        if ((has_rule || machine->preserved >> number & 1) &&
            !recover(walk, row, rule, number, cfa, &value))
            registers_set(&caller, number, value);
    }
    if (!registers_has(&caller, machine->sp))
        registers_set(&caller, machine->sp, cfa);
    if (machine->link != NO_REGISTER && !row->signal_frame)
        registers_forget(&caller, machine->link);
    return caller;
}

static enum step stop(struct walk *walk, enum truncation reason, uint64_t address) {
    return reason == TRUNCATION_STACK_LIMIT ? walk_stop_unreadable(walk, address)
                                            : walk_stop(walk, reason);
}

/* Only a leaf can have no frame. A caller below the copy is on another stack, and ends the walk. */
static bool makes_progress(const struct walk *walk, uint64_t caller_sp) {
    return caller_sp >= walk_sp(walk) + !walk->interrupted || caller_sp < walk->stack.start;
}

enum step cfi_step_general(struct walk *walk, const struct cfi_row *row) {
    if (row->return_address.how == CFI_UNDEFINED)
        return STEP_ROOT;
    uint64_t cfa, pc = 0;
    enum truncation failure = cfi_evaluate(walk, row, row->cfa, 0, &cfa);
    if (failure)
        return stop(walk, failure, cfa);
    failure = recover(walk, row, row->return_address, walk->machine->link, cfa, &pc);
    if (failure)
        return stop(walk, failure, pc);
    if (!row->signal_frame && cfi_is_end_mark(pc, cfa))
        return STEP_ROOT;

    struct registers caller = recover_all(walk, row, cfa);
    caller.pc = pc & walk->machine->address_mask;
    if (!row->signal_frame && !makes_progress(walk, caller.values[walk->machine->sp]))
        return walk_stop(walk, TRUNCATION_BAD_FRAME);
    walk->registers = caller;
    walk->interrupted = row->signal_frame;
    return STEP_ON;
}
