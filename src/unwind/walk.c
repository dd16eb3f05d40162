#include "unwind/walk.h"

#include "base/prefetch.h"
#include "base/units.h"

/* A frame this far above the stack pointer is not on the same stack. */
#define STACK_SIZE_LIMIT (1024 * MIB)

enum { TRAIL_LIMIT = 256, LEAF_BYTES = 2048 };

const struct machine *machine_for(enum arch arch) {
    static const struct machine *const machines[ARCH_COUNT] = {
        [ARCH_X86_64] = &machine_x86_64,
        [ARCH_I386] = &machine_i386,
        [ARCH_ARM64] = &machine_arm64,
        [ARCH_THUMB] = &machine_thumb,
    };
    return machines[arch];
}

enum step walk_stop_unreadable(struct walk *walk, uint64_t address) {
    bool same_stack = address - walk->stack.start < STACK_SIZE_LIMIT;
    enum truncation beyond = walk->stack.beyond ? walk->stack.beyond : TRUNCATION_STACK_LIMIT;
    return walk_stop(walk, same_stack ? beyond : TRUNCATION_OTHER_STACK);
}

static enum truncation why_no_code(const struct walk *walk, size_t steps) {
    if (!steps)
        return TRUNCATION_NO_UNWIND_INFO;
    return (uint32_t)walk->registers.pc == (uint32_t)STACK_GAP_WORD ? TRUNCATION_STACK_GAP
                                                                    : TRUNCATION_BAD_FRAME;
}

static void leave_signal_stack(struct walk *walk) {
    const struct stack_copy *next = &walk->interrupted_stack;
    if (walk_sp(walk) - next->start < next->size &&
        walk_sp(walk) - walk->stack.start >= walk->stack.size)
        walk->stack = *next;
}

static enum truncation walk_once(struct walk *walk, const struct registers *registers) {
    walk->registers = *registers;
    walk->interrupted = true;
    walk->frames.count = walk->trail.count = 0;
    const struct code_range *range = NULL;
    for (size_t steps = 0; steps < WALK_FRAME_LIMIT && walk->frames.count < WALK_FRAME_LIMIT;
         steps++) {
        if (steps < TRAIL_LIMIT)
            vec_push(&walk->trail, walk_sp(walk));
        uint64_t address = walk_address(walk);
        if (!range || address - range->start >= range->end - range->start)
            range = walk->finder->find(walk->finder, address);
        if (!range)
            return why_no_code(walk, steps);
        if (walk->interrupted)
            leave_signal_stack(walk);
        enum step step = range->stepper->step(range->stepper, walk, range);
        if (step != STEP_ON)
            return step == STEP_ROOT ? TRUNCATION_NONE : walk->truncation;
    }
    return TRUNCATION_TOO_DEEP;
}

enum truncation walk_run(struct walk *walk, const struct registers *registers) {
    walk->machine = machine_for(registers->arch);
    walk->frames.count = 0;
    if (!walk->machine || !registers_has(registers, walk->machine->sp))
        return TRUNCATION_NO_STACK;
    walk->thorough = false;
    struct stack_copy first = walk->stack;
    enum truncation truncation = walk_once(walk, registers);
    if (truncation != TRUNCATION_UNKNOWN_REGISTER)
        return truncation;
    walk->thorough = true;
    walk->stack = first;
    return walk_once(walk, registers);
}

void walk_free(struct walk *walk) {
    vec_free(&walk->frames);
    vec_free(&walk->trail);
}

/* A return address lies just below its caller's stack pointer. The leaf's frames are mostly new. */
void walk_prefetch(const struct stack_copy *stack, const u64_vec *trail) {
    prefetch_bytes(stack->bytes, MIN_OF(stack->size, (size_t)LEAF_BYTES));
    vec_each (sp, trail) {
        uint64_t offset = *sp - sizeof *sp - stack->start;
        if (offset >= LEAF_BYTES && offset < stack->size)
            prefetch(stack->bytes + offset);
    }
}
