#include "recorder/stacks.h"

enum { CHAIN_DEPTH_LIMIT = 127 }; /* the kernel's own, unless it was raised */

void stacks_map_kernel(struct stacks *stacks, const struct raw_map *map) {
    struct module *driver = map->is_driver ? modules_driver(stacks->modules, map) : NULL;
    struct code *code = &(driver ? driver : modules_kernel(stacks->modules, map->path))->code;
    if (map->foreign)
        code->name = NULL;
    address_space_map(&stacks->kernel_space, (struct code_range){map->start, map->start + map->size,
                                                                 driver ? map->start : 0, code});
}

static void resolve_kernel(struct stacks *stacks, struct address_chain chain) {
    stacks->kernel_frames.count = 0;
    if (chain.count && !stacks->kernel)
        stacks->kernel = &modules_kernel(stacks->modules, "[kernel]")->code;
    for (size_t i = 0; i < chain.count && i < WALK_FRAME_LIMIT / 32; i++) {
        uint64_t address = chain.addresses[i] - (i > 0);
        const struct code_range *range = address_space_find(&stacks->kernel_space, address);
        vec_push(&stacks->kernel_frames,
                 range ? (struct walk_frame){range->code, address - range->bias}
                       : (struct walk_frame){stacks->kernel, address});
    }
}

static void emit_unknown(struct stacks *stacks, uint64_t address) {
    stacks->unknown.description = (struct profile_object){CODE_UNKNOWN, .name = "[unknown]"};
    walk_emit(&stacks->walk, &stacks->unknown, address);
}

/* A stepper that has no stack to read names the frame, and says whether it is an entry point. */
static enum truncation name_chain_frame(struct stacks *stacks, const struct code_range *range,
                                        uint64_t pc, bool leaf) {
    struct walk *walk = &stacks->walk;
    walk->registers = (struct registers){.arch = range->code->description.arch, .pc = pc};
    walk->machine = machine_for(walk->registers.arch);
    walk->interrupted = leaf;
    if (!walk->machine && range->code->description.kind == CODE_NATIVE) {
        walk_emit(walk, range->code, walk_address(walk) - range->bias);
        return TRUNCATION_NO_UNWIND_INFO;
    }
    if (!walk->machine)
        walk->machine = machine_for(walk->registers.arch = ARCH_HOST);
    registers_set(&walk->registers, walk->machine->sp, 0);
    return range->stepper->step(range->stepper, walk, range) == STEP_ROOT
               ? TRUNCATION_NONE
               : TRUNCATION_NO_UNWIND_INFO;
}

/* A chain that was walked by frame pointers ends where it leaves known code. */
static enum truncation follow_chain(struct stacks *stacks, const struct process *process,
                                    struct address_chain chain) {
    enum truncation truncation = TRUNCATION_NO_UNWIND_INFO;
    stacks->walk.stack = (struct stack_copy){0};
    stacks->walk.chain = (struct frame_chain){0};
    for (size_t i = 0; i < chain.count && truncation; i++) {
        const struct code_range *range =
            address_space_find(&process->space, chain.addresses[i] - (i > 0));
        if (!range && i == 0)
            emit_unknown(stacks, chain.addresses[0]);
        else if (!range)
            break;
        else
            truncation = name_chain_frame(stacks, range, chain.addresses[i], i == 0);
    }
    if (truncation && chain.count == 1)
        return TRUNCATION_NO_STACK;
    return truncation && chain.count >= CHAIN_DEPTH_LIMIT ? TRUNCATION_TOO_DEEP : truncation;
}

/* /proc gives sp and pc without saying whose instruction set they are of. */
static struct registers registers_of(const struct process *process,
                                     const struct raw_sample *sample) {
    struct registers registers = sample->registers;
    if (sample->read_since && process->arch != registers.arch && machine_for(process->arch)) {
        registers = (struct registers){.arch = process->arch, .pc = registers.pc};
        registers_set(&registers, machine_for(process->arch)->sp, sample->stack.start);
    }
    return registers;
}

static struct frame_chain chain_of(const struct raw_sample *sample) {
    const struct machine *machine = machine_for(sample->registers.arch);
    if (!machine || !sample->user_chain.count || !registers_has(&sample->registers, machine->fp))
        return (struct frame_chain){0};
    return (struct frame_chain){sample->user_chain.addresses + 1, sample->user_chain.count - 1,
                                sample->registers.values[machine->fp]};
}

static enum truncation walk_user(struct stacks *stacks, struct thread *thread,
                                 const struct raw_sample *sample) {
    struct process *process = thread->process;
    struct walk *walk = &stacks->walk;
    struct registers registers = registers_of(process, sample);
    walk->stack = sample->stack;
    walk->interrupted_stack = sample->interrupted_stack;
    walk->chain = chain_of(sample);
    walk_prefetch(&sample->stack, &thread->trail);
    enum truncation truncation = walk_run(walk, &registers);
    u64_vec spare = thread->trail;
    thread->trail = walk->trail;
    walk->trail = spare;
    if (walk->frames.count) {
        process->in_exec = false;
        return truncation;
    }
    /* Until an exec is done, the registers are those of the program that is gone. */
    if (process->in_exec && sample->mode != MODE_USER)
        return TRUNCATION_NONE;
    emit_unknown(stacks, registers.pc);
    return truncation;
}

static enum truncation resolve_user(struct stacks *stacks, struct thread *thread,
                                    const struct raw_event *event) {
    const struct raw_sample *sample = &event->sample;
    struct process *process = thread->process;
    struct walk *walk = &stacks->walk;
    walk->frames.count = 0;
    walk->finder = &process->finder;
    walk->time = event->time;
    bool has_user_side = sample->registers.arch || sample->user_chain.count;
    if (!has_user_side || (thread->ended && !sample->stack.size && sample->kernel_chain.count))
        return sample->kernel_chain.count > 1 ? TRUNCATION_NONE : TRUNCATION_NO_STACK;
    process->reader_tid = thread->tid;
    tasks_complete_mappings(process, event->time);
    if (sample->user_chain.count && !sample->stack.beyond)
        return follow_chain(stacks, process, sample->user_chain);
    return walk_user(stacks, thread, sample);
}

uint32_t stacks_resolve(struct stacks *stacks, struct thread *thread,
                        const struct raw_event *event) {
    enum truncation truncation = resolve_user(stacks, thread, event);
    resolve_kernel(stacks, event->sample.kernel_chain);
    return catalog_stack(
        stacks->catalog, &thread->memo, truncation,
        (struct frame_list){stacks->walk.frames.items, stacks->walk.frames.count},
        (struct frame_list){stacks->kernel_frames.items, stacks->kernel_frames.count});
}

size_t stacks_bytes_used(const struct stacks *stacks) {
    enum { ENTRY_FRAME_SIZE = 512 };
    const struct walk *walk = &stacks->walk;
    if (!walk->frames.count || !walk->machine)
        return 0;
    return MIN_OF(walk->stack.size, walk_sp(walk) - walk->stack.start + ENTRY_FRAME_SIZE);
}

void stacks_free(struct stacks *stacks) {
    walk_free(&stacks->walk);
    vec_free(&stacks->kernel_frames);
    vec_free(&stacks->kernel_space);
}
