/* Frames of compiled methods, and of the wrappers of native ones. */
#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/frames.h"
#include "runtime/hotspot/scopes.h"

/* The machine code of every method that was ever sampled would outweigh the samples. */
enum { SAMPLES_TO_KEEP_CODE = 20 };

/* Puts back the return address that the VM replaced, to deoptimise the frame when it is resumed. */
static bool undo_deoptimisation(struct walk *walk, const struct blob *blob) {
    uint64_t *pc = &walk->registers.pc;
    if (!blob_is_deopt_handler(blob, *pc))
        return true;
    walk->interrupted = false;
    return walk_read(walk, walk_sp(walk) + blob->compiled.original_pc_offset, pc) &&
           *pc > blob->code_start && *pc <= blob->code_end;
}

static void count_leaf(struct vm *vm, struct blob *blob, const struct scope *scope) {
    if (vm->owes_inlining_note && scope->count > 1) {
        vm->owes_inlining_note = false;
        vm->host->note(
            vm->host,
            "time within inlined Java methods is placed only roughly; for exact "
            "shares run java with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints");
    }
    if (++blob->leaf_samples == SAMPLES_TO_KEEP_CODE && blob->machine_code.left) {
        blob->code.description.code = blob->machine_code.next;
        blob->code.description.code_size = blob->machine_code.left;
        vm->host->keep_code(vm->host, &blob->code);
    }
}

/* At a call that has a record the frame is complete, and so it is in a switch. */
static bool shows_complete_frame(const struct java_walk *java, const struct blob *blob,
                                 enum sight sight) {
    if (sight == SIGHT_CALL)
        return scopes_has_record(blob, java->ahead.path.pc);
    return blob->compiled.pc_count && (sight == SIGHT_JUMP_TABLE || sight == SIGHT_JUMP_REGISTER);
}

static bool find_caller_ahead(struct java_walk *java, struct blob *blob, struct caller *caller) {
    java_look_ahead(java, blob);
    for (enum sight sight; (sight = lookahead_next(&java->ahead));) {
        if (shows_complete_frame(java, blob, sight)) {
            *caller = caller_of_fixed_frame(java, blob);
            return caller->sp.known;
        }
        if (caller_at_exit(java, sight, caller))
            return true;
    }
    return false;
}

static enum step leave_unsettled_frame(struct java_walk *java, struct blob *blob) {
    struct caller caller;
    if (find_caller_ahead(java, blob, &caller))
        return java_return(java, &caller, true);
    java_look_ahead(java, NULL);
    caller = caller_of_fixed_frame(java, blob);
    uint64_t address = walk_address(java->walk);
    if (address >= blob->frame_complete && address < blob->compiled.stubs &&
        caller_is_credible(java, &caller))
        return java_return(java, &caller, true);
    return java_give_up(java);
}

static enum step leave_complete_frame(struct java_walk *java, const struct blob *blob) {
    struct walk *walk = java->walk;
    struct caller caller = {.sp = value_of(walk_sp(walk) + blob->frame_size)};
    if (blob->frame_size < 2 * sizeof(uint64_t))
        return walk_stop(walk, TRUNCATION_BAD_FRAME);
    caller.pc.known = walk_read(walk, caller.sp.bits - sizeof(uint64_t), &caller.pc.bits);
    caller.fp.known = walk_read(walk, caller.sp.bits - 2 * sizeof(uint64_t), &caller.fp.bits);
    return java_return(java, &caller, true);
}

enum step compiled_step_from_call_site(struct java_walk *java, struct blob *blob) {
    walk_emit(java->walk, &blob->code, walk_address(java->walk) - blob->code_start);
    return leave_complete_frame(java, blob);
}

enum step compiled_step(struct java_walk *java, struct blob *blob) {
    struct walk *walk = java->walk;
    if (!undo_deoptimisation(walk, blob))
        return java_give_up(java);
    uint64_t address = walk_address(walk);
    bool has_record, is_leaf = !walk->frames.count;
    const struct scope *scope = scopes_find(blob, address, &has_record);
    if (java->after_java && !has_record && blob->compiled.pc_count)
        return walk_stop(walk, TRUNCATION_BAD_FRAME);
    if (scope && has_record && !blob_is_deopt_handler(blob, address + 1))
        code_cache_add_call_site(blob, address + 1);
    size_t depth = walk->frames.count;
    walk_emit(walk, scope ? &blob->code : &java->vm->unknown_code,
              scope ? address - blob->code_start : 0);
    if (!walk->interrupted && (has_record || java->after_java))
        return leave_complete_frame(java, blob);
    enum step step = leave_unsettled_frame(java, blob);
    /* A trampoline that the method has called is no second frame of it. */
    if (step == STEP_ON && address >= blob->compiled.stubs && blob->compiled.pc_count &&
        walk->registers.pc - blob->code_start < blob->code_end - blob->code_start)
        walk->frames.count = depth;
    if (is_leaf && scope)
        count_leaf(java->vm, blob, scope);
    return step;
}
