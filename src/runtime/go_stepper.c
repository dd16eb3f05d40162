#include "runtime/go_stepper.h"

#include "runtime/go_rules.h"
#include "unwind/frame_pointer.h"

/* What the runtime pushes on arm64 to save the link register, when it injects a call. */
enum { INJECTED_LINK_SIZE = 16 };

struct go_stepper {
    struct stepper stepper;
    struct stepper *otherwise;
    struct go_rules rules;
};

static bool calls_push(const struct walk *walk) {
    return walk->machine->link == NO_REGISTER;
}

/* Where a frame at `sp` keeps its caller's frame pointer, and where its own then points. */
static uint64_t frame_pointer_slot(const struct walk *walk, uint64_t sp, uint32_t frame_size) {
    return sp + (calls_push(walk) ? frame_size : 0) - walk->machine->word_size;
}

static bool frame_pointer(const struct walk *walk, uint64_t *fp) {
    *fp = walk->registers.values[walk->machine->fp];
    return registers_has(&walk->registers, walk->machine->fp) && walk->machine->word_size == 8;
}

/* The caller of a frame at `sp`. On x86 the return address is above the frame. On arm64 it is at
 * the bottom, or still in its register if there is no frame. */
static bool find_caller(const struct walk *walk, uint64_t sp, uint32_t frame_size,
                        struct candidate *caller) {
    if (!frame_size) {
        struct bare_frame bare = {calls_push(walk) ? walk->machine->word_size : 0};
        return candidate_of_bare_frame(walk, bare, caller);
    }
    uint64_t slot = frame_pointer_slot(walk, sp, frame_size), fp;
    *caller = (struct candidate){.sp = sp + frame_size};
    caller->sp += calls_push(walk) ? walk->machine->word_size : 0;
    caller->restores_fp = frame_pointer(walk, &fp) && fp == slot;
    /* On arm64 the slot of the innermost frame is below the copy; but Go's frames adjoin. */
    if (caller->restores_fp && !walk_read(walk, slot, &caller->fp))
        caller->fp = caller->sp - walk->machine->word_size;
    return walk_read(walk, slot + walk->machine->word_size, &caller->pc);
}

static enum step step_ordinary(struct walk *walk, struct go_rule rule) {
    struct candidate caller;
    uint64_t sp = walk_sp(walk);
    if (find_caller(walk, sp, rule.frame_size, &caller))
        return candidate_accept(walk, &caller);
    /* Goroutine and signal stacks are neighbours in the heap, so distance does not tell. */
    if (sp - walk->stack.start > walk->stack.size)
        return walk_stop(walk, TRUNCATION_OTHER_STACK);
    if (!rule.frame_size && !calls_push(walk))
        return walk_stop(walk, TRUNCATION_UNKNOWN_REGISTER);
    return walk_stop_unreadable(walk, sp + rule.frame_size);
}

static enum step step_injected(struct walk *walk, struct go_rule rule) {
    enum step step = step_ordinary(walk, rule);
    if (step != STEP_ON)
        return step;
    walk->interrupted = true;
    if (calls_push(walk))
        return STEP_ON;
    uint64_t sp = walk_sp(walk), link;
    if (!walk_read(walk, sp, &link))
        return walk_stop_unreadable(walk, sp);
    registers_set(&walk->registers, walk->machine->link, link);
    registers_set(&walk->registers, walk->machine->sp, sp + INJECTED_LINK_SIZE);
    return STEP_ON;
}

static enum go_role role_at(struct go_stepper *self, const struct code_range *range, uint64_t pc) {
    return pc >= range->start && pc < range->end ? go_rules_at(&self->rules, pc - range->bias).role
                                                 : GO_FOREIGN;
}

/* The runtime links a callback to the goroutine that called C, or to the top of a spare one. The C
 * frames between them are on the system stack. */
static enum step step_callback(struct go_stepper *self, struct walk *walk,
                               const struct code_range *range, struct go_rule rule) {
    enum step step = step_ordinary(walk, rule);
    enum go_role caller = step == STEP_ON ? role_at(self, range, walk->registers.pc) : GO_FOREIGN;
    if (caller == GO_PLACEHOLDER || caller == GO_ENTRY)
        walk_emit(walk, range->code, GO_GAP_OFFSET);
    return step;
}

/* Whether a call of the walk's function ends at `pc`. */
static bool is_called_from(const struct go_stepper *self, const struct walk *walk,
                           const struct code_range *range, uint64_t pc) {
    struct go_function function;
    struct call_site site = candidate_call_site(walk, &(struct candidate){.pc = pc});
    return site.is_call &&
           go_table_find(self->rules.table, walk_address(walk) - range->bias, &function) &&
           (!site.target || site.target == function.start + range->bias);
}

/* The table's size holds only while sp is where the prologue left it. A frame pointer finds the
 * frame wherever sp has gone. */
static bool find_switcher_caller(const struct go_stepper *self, const struct walk *walk,
                                 const struct code_range *range, struct go_rule rule,
                                 struct candidate *caller) {
    uint64_t sp = walk_sp(walk), fp;
    if (rule.frame_size && frame_pointer(walk, &fp))
        sp += fp - frame_pointer_slot(walk, sp, rule.frame_size);
    else if (!walk->interrupted)
        return false;
    return sp >= walk_sp(walk) && find_caller(walk, sp, rule.frame_size, caller) &&
           is_called_from(self, walk, range, caller->pc);
}

/* The index in the kernel's chain of the return address beside the walk's frame pointer. The chain
 * counts only if the stack copy shows that it came this way. */
static bool find_in_chain(const struct walk *walk, size_t *index) {
    uint64_t wanted, fp = walk->chain.first_fp, pc;
    if (!frame_pointer(walk, &wanted))
        return false;
    for (*index = 0; *index < walk->chain.count && fp != wanted; ++*index)
        if (!walk_read(walk, fp + 8, &pc) || pc != walk->chain.returns[*index] ||
            !walk_read(walk, fp, &fp))
            return false;
    return *index < walk->chain.count;
}

/* Goes on by the kernel's chain, if that leads through nothing but plain Go to an entry point.
 * Before Go 1.21 the switching functions keep no frame, so the chain leaves out their caller. */
static bool follow_chain(struct go_stepper *self, struct walk *walk, const struct code_range *range,
                         struct go_rule rule) {
    const uint64_t *returns = walk->chain.returns;
    size_t first;
    if (!find_in_chain(walk, &first))
        return false;
    size_t last = first;
    while (last + 1 < walk->chain.count && role_at(self, range, returns[last]) == GO_ORDINARY)
        last++;
    bool direct = is_called_from(self, walk, range, returns[first]);
    if (role_at(self, range, returns[last]) != GO_ENTRY || (rule.frame_size && !direct))
        return false;
    if (!rule.frame_size)
        walk_emit(walk, range->code, GO_GAP_OFFSET);
    for (size_t i = first; i <= last; i++)
        walk_emit(walk, range->code, returns[i] - 1 - range->bias);
    return true;
}

static enum step step_switch(struct go_stepper *self, struct walk *walk,
                             const struct code_range *range, struct go_rule rule) {
    if (rule.role == GO_SCHEDULER && !walk->interrupted)
        return STEP_ROOT;
    struct candidate caller;
    if (find_switcher_caller(self, walk, range, rule, &caller))
        return candidate_accept(walk, &caller);
    if (rule.role == GO_SCHEDULER || follow_chain(self, walk, range, rule))
        return STEP_ROOT;
    return walk_stop(walk, TRUNCATION_OTHER_STACK);
}

static enum step step(struct stepper *stepper, struct walk *walk, const struct code_range *range) {
    struct go_stepper *self = CONTAINER_OF(stepper, struct go_stepper, stepper);
    uint64_t offset = walk->registers.pc - range->bias;
    struct go_rule rule = go_rules_at(&self->rules, offset);
    if (rule.role == GO_FOREIGN)
        return self->otherwise->step(self->otherwise, walk, range);
    if (rule.role != GO_PLACEHOLDER || walk->interrupted)
        walk_emit(walk, range->code, rule.at_start ? offset : walk_address(walk) - range->bias);
    if (rule.at_start && walk->machine->leave_signal && walk->machine->leave_signal(walk))
        return STEP_ON;
    switch (rule.role) {
    case GO_ENTRY:
        return STEP_ROOT;
    case GO_SWITCH:
    case GO_SCHEDULER:
        return step_switch(self, walk, range, rule);
    case GO_INJECTED:
        return step_injected(walk, rule);
    case GO_CALLBACK:
        return step_callback(self, walk, range, rule);
    case GO_UNSIZED:
        return walk_stop(walk, TRUNCATION_NO_UNWIND_INFO);
    default:
        return step_ordinary(walk, rule);
    }
}

static void free_stepper(struct stepper *stepper) {
    struct go_stepper *self = CONTAINER_OF(stepper, struct go_stepper, stepper);
    go_table_free(self->rules.table);
    map_free(&self->rules.by_offset);
    free(self);
}

struct stepper *go_stepper_new(const struct binary *binary, struct stepper *otherwise) {
    struct go_table *table = go_table_load(binary);
    if (!table)
        return NULL;
    struct go_stepper *self = xcalloc(1, sizeof *self);
    *self = (struct go_stepper){{step, free_stepper}, otherwise, {table}};
    return &self->stepper;
}
