#include "unwind/frame_pointer.h"

bool candidate_of_bare_frame(const struct walk *walk, struct bare_frame frame,
                             struct candidate *caller) {
    const struct machine *machine = walk->machine;
    uint64_t sp = walk_sp(walk);
    *caller = (struct candidate){.sp = sp + frame.size, .restores_fp = frame.holds_fp};
    if (frame.holds_fp && !walk_read(walk, sp, &caller->fp))
        return false;
    if (machine->link == NO_REGISTER)
        return walk_read(walk, caller->sp - machine->word_size, &caller->pc);
    caller->pc = walk->registers.values[machine->link] & machine->address_mask;
    return registers_has(&walk->registers, machine->link);
}

enum truncation candidate_of_frame_pointer(struct walk *walk, struct candidate *caller) {
    const struct machine *machine = walk->machine;
    if (!registers_has(&walk->registers, machine->fp))
        return TRUNCATION_UNKNOWN_REGISTER;
    uint64_t fp = walk->registers.values[machine->fp];
    if (fp < walk_sp(walk) || fp % machine->word_size != 0)
        return TRUNCATION_NO_UNWIND_INFO;
    *caller = (struct candidate){.sp = fp + 2 * machine->word_size, .restores_fp = true};
    if (!walk_read(walk, fp, &caller->fp) ||
        !walk_read(walk, fp + machine->word_size, &caller->pc)) {
        walk_stop_unreadable(walk, fp);
        return walk->truncation == TRUNCATION_OTHER_STACK ? TRUNCATION_NO_UNWIND_INFO
                                                          : walk->truncation;
    }
    caller->pc &= machine->address_mask;
    return TRUNCATION_NONE;
}

struct call_site candidate_call_site(const struct walk *walk, const struct candidate *caller) {
    if (!walk->finder->find(walk->finder, caller->pc - 1))
        return (struct call_site){0};
    struct call_site site = walk->machine->call_before(walk, caller->pc);
    site.is_call = site.is_call || walk->machine->is_signal_return(walk, caller->pc);
    return site;
}

enum step candidate_accept(struct walk *walk, const struct candidate *caller) {
    if (caller->restores_fp)
        registers_set(&walk->registers, walk->machine->fp, caller->fp);
    return walk_return(walk, caller->pc, caller->sp);
}

/* For code that is known to keep one. Minds prologues and returns. */
static enum step follow_frame_pointer(struct walk *walk) {
    struct candidate caller;
    struct bare_frame frame;
    if (walk->interrupted && walk->machine->is_bare(walk, walk->registers.pc, &frame))
        return candidate_of_bare_frame(walk, frame, &caller)
                   ? candidate_accept(walk, &caller)
                   : walk_stop_unreadable(walk, walk_sp(walk));
    enum truncation reason = candidate_of_frame_pointer(walk, &caller);
    return reason ? walk_stop(walk, reason) : candidate_accept(walk, &caller);
}

enum step step_unknown_code(struct stepper *stepper, struct walk *walk,
                            const struct code_range *range) {
    walk_emit(walk, range->code, walk_address(walk) - range->bias);
    return follow_frame_pointer(walk);
}
