#include "base/arena.h"
#include "base/map.h"
#include "unwind/frame_pointer.h"
#include "unwind/pdata_rule.h"

enum { WORD = 8, MACHINE_FRAME_SP = 3 * WORD };

#define BIT(number) (UINT32_C(1) << (number))
/* Unlike on Linux, calls preserve rsi and rdi. */
#define PRESERVED \
    (BIT(X86_64_RBX) | BIT(X86_64_RBP) | BIT(X86_64_RSI) | BIT(X86_64_RDI) | 0xfU << 12)

struct pdata_stepper {
    struct stepper stepper;
    struct pdata_source *source;
    struct map rules; /* by pc and whether it was interrupted; cut off after their last register */
    struct arena arena;
};

static uint64_t key_of(const struct walk *walk, const struct code_range *range) {
    return 2 * (walk->registers.pc - range->bias) + walk->interrupted;
}

static const struct pdata_rule *keep(struct pdata_stepper *self, uint64_t key,
                                     struct pdata_rule rule) {
    size_t size = offsetof(struct pdata_rule, saved) + rule.saved_count * sizeof rule.saved[0];
    const struct pdata_rule *kept = arena_copy(&self->arena, &rule, size);
    map_put_pointer(&self->rules, key, kept);
    return kept;
}

static bool address_of(const struct registers *registers, struct stack_slot slot,
                       uint64_t *address) {
    *address = registers->values[slot.base] + (uint64_t)(int64_t)slot.offset;
    return registers_has(registers, slot.base);
}

/* A register that cannot be had matters only if a later frame hangs from it. */
static void restore_saved(struct walk *walk, const struct pdata_rule *rule) {
    struct registers *registers = &walk->registers;
    uint64_t values[PDATA_SAVED_LIMIT];
    bool found[PDATA_SAVED_LIMIT];
    for (size_t i = 0; i < rule->saved_count; i++) {
        uint64_t address;
        found[i] = address_of(registers, rule->saved[i].slot, &address) &&
                   walk_read(walk, address, &values[i]);
    }
    for (size_t i = 0; i < rule->saved_count; i++) {
        if (found[i])
            registers_set(registers, rule->saved[i].number, values[i]);
        else
            registers_forget(registers, rule->saved[i].number);
    }
    registers->known &= PRESERVED;
}

static enum step step_by_rule(struct walk *walk, const struct pdata_rule *rule) {
    uint64_t top, pc;
    if (!address_of(&walk->registers, rule->top, &top))
        return walk_stop(walk, TRUNCATION_UNKNOWN_REGISTER);
    if (top < walk_sp(walk))
        return walk_stop(walk, TRUNCATION_BAD_FRAME);
    uint64_t sp = top + WORD;
    bool was_interrupted = rule->kind == PDATA_MACHINE_FRAME;
    if (!walk_read(walk, top, &pc) ||
        (was_interrupted && !walk_read(walk, top + MACHINE_FRAME_SP, &sp)))
        return walk_stop_unreadable(walk, top);
    if (sp <= walk_sp(walk))
        return walk_stop(walk, TRUNCATION_OTHER_STACK);
    if (!pc && !was_interrupted && sp % X86_64_CALL_ALIGNMENT == 0)
        return STEP_ROOT;
    restore_saved(walk, rule);
    registers_set(&walk->registers, X86_64_RSP, sp);
    walk->registers.pc = pc;
    walk->interrupted = was_interrupted;
    return STEP_ON;
}

/* Code without an entry should be a leaf that leaves sp alone, but assembly need not be: MinGW's
 * own stack probe pushes. So the code is followed to its return, once if that shows it to be a
 * leaf. */
static enum step step_without_entry(struct pdata_stepper *self, struct walk *walk,
                                    const struct code_range *range, struct address_range section) {
    struct code_range code = {range->bias + section.start, range->bias + section.end};
    struct pdata_rule leaf = pdata_leaf_rule();
    struct candidate caller;
    if (!walk->stack.size)
        return walk_stop_unreadable(walk, walk_sp(walk));
    if (x86_64_find_return(walk, &code, walk->interrupted ? WORD : X86_64_CALL_ALIGNMENT,
                           &caller)) {
        if (walk->interrupted && caller.sp == walk_sp(walk) + WORD)
            return step_by_rule(walk, keep(self, key_of(walk, range), leaf));
        return candidate_accept(walk, &caller);
    }
    if (walk->interrupted && candidate_of_bare_frame(walk, (struct bare_frame){WORD}, &caller) &&
        candidate_call_site(walk, &caller).is_call)
        return step_by_rule(walk, &leaf);
    return walk_stop(walk, TRUNCATION_NO_UNWIND_INFO);
}

static enum step step(struct stepper *stepper, struct walk *walk, const struct code_range *range) {
    struct pdata_stepper *self = CONTAINER_OF(stepper, struct pdata_stepper, stepper);
    uint64_t key = key_of(walk, range);
    const struct pdata_rule *rule = map_get_pointer(&self->rules, key);
    if (!rule)
        rule = keep(self, key, pdata_rule_at(self->source, key / 2, walk->interrupted));
    /* The whole image is mapped as code, and its data is no place to return to. */
    if (rule->kind == PDATA_NOT_CODE && !walk->interrupted)
        return walk_stop(walk, TRUNCATION_BAD_FRAME);
    walk_emit(walk, range->code, walk_address(walk) - range->bias);
    if (rule->kind == PDATA_ROOT)
        return STEP_ROOT;
    if (rule->kind >= PDATA_NOT_CODE || walk->registers.arch != ARCH_X86_64)
        return walk_stop(walk, TRUNCATION_NO_UNWIND_INFO);
    return rule->kind == PDATA_NO_ENTRY ? step_without_entry(self, walk, range, rule->section)
                                        : step_by_rule(walk, rule);
}

static void free_stepper(struct stepper *stepper) {
    struct pdata_stepper *self = CONTAINER_OF(stepper, struct pdata_stepper, stepper);
    map_free(&self->rules);
    arena_free(&self->arena);
    self->source->free(self->source);
    free(self);
}

struct stepper *pdata_stepper_new(struct pdata_source *source) {
    struct pdata_stepper *self = xcalloc(1, sizeof *self);
    *self = (struct pdata_stepper){{step, free_stepper}, source};
    return &self->stepper;
}
