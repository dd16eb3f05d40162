/* Frames of the VM's own generated code: calls into the VM, adapters, dispatch and intrinsics. */
#include "base/text.h"
#include "runtime/hotspot/frames.h"

enum { ARGUMENT_AREA_LIMIT = 4096, STACK_GAP_LIMIT = 64 * 1024 };

/* An adapter makes room for the interpreter's arguments, and leaves the caller's own sp in r13. */
static bool leaves_adapter(struct java_walk *java, const struct blob *blob, enum sight sight,
                           struct caller *caller) {
    const struct value *registers = java->ahead.path.registers;
    *caller = (struct caller){lookahead_load(&java->ahead, registers[RSP], 0), registers[R13],
                              registers[RBP]};
    return sight == SIGHT_JUMP_REGISTER && strstr(blob->name, "adapter") &&
           registers[R13].bits - registers[RSP].bits < ARGUMENT_AREA_LIMIT &&
           caller_is_credible(java, caller);
}

/* A jump is the weakest evidence: a stub may take its frame along to one that handles exceptions.
 */
static bool find_caller(struct java_walk *java, struct blob *blob, struct caller *caller) {
    struct caller after_jump = {0};
    java_look_ahead(java, blob);
    for (enum sight sight; (sight = lookahead_next(&java->ahead));) {
        if (leaves_adapter(java, blob, sight, caller))
            return true;
        if (!caller_at_exit(java, sight, caller))
            continue;
        if (sight == SIGHT_RETURN)
            return true;
        if (!after_jump.pc.known)
            after_jump = *caller;
    }
    java_look_ahead(java, NULL);
    *caller = caller_of_fixed_frame(java, blob);
    if (!java->walk->interrupted && caller_is_credible(java, caller))
        return true;
    *caller = after_jump;
    return after_jump.pc.known;
}

/* Interpreter frames that are being made of a compiled one hold only what was on the stack before.
 */
static bool is_unpacking(const struct java_walk *java, const struct blob *blob,
                         const struct caller *caller) {
    return vm_in_interpreter(java->vm, caller->pc.bits) &&
           (strstr(blob->name, "DeoptimizationBlob") || strstr(blob->name, "UncommonTrapBlob"));
}

/* The kernel's copy of a stack stops at a page that was never touched, and the frame in which the
 * VM starts itself and its agents has some. Once they have been read, later copies go past them.
 * The VM keeps frame pointers, which show where that is needed. */
static void open_stack_gap(const struct java_walk *java, uint64_t fp) {
    const struct walk *walk = java->walk;
    if (walk->stack.beyond != TRUNCATION_STACK_GAP || java->vm->gone)
        return;
    for (uint64_t next; walk_read(walk, fp, &next) && next > fp;)
        fp = next;
    uint64_t end = walk->stack.start + walk->stack.size;
    for (; end <= fp && fp - end < STACK_GAP_LIMIT; end += REMOTE_PAGE_SIZE)
        remote_word(java->vm->pid, end);
}

static enum step leave_call_stub(struct java_walk *java) {
    java_look_ahead(java, NULL);
    struct value fp = java->ahead.path.registers[RBP];
    if (!fp.known || fp.bits < walk_sp(java->walk))
        return java_give_up(java);
    open_stack_gap(java, fp.bits);
    struct caller caller = caller_of_frame(java, value_of(fp.bits + 2 * sizeof(uint64_t)));
    return java_return(java, &caller, false);
}

enum step stub_step(struct java_walk *java, struct blob *blob) {
    struct walk *walk = java->walk;
    bool in_call_stub = walk->registers.pc == java->vm->call_stub_return;
    /* A Java method returns to a stub that never called it when its callers are in the heap: those
     * of a virtual thread, which are brought back as they are needed. */
    if (java->after_java && !in_call_stub &&
        !caller_is_credible(
            java, &(struct caller){value_of(walk->registers.pc), value_of(walk_sp(walk))}))
        return walk_stop(walk, TRUNCATION_OTHER_STACK);
    walk_emit(walk, &blob->code, walk_address(walk) - blob->code_start);
    if (in_call_stub)
        return leave_call_stub(java);
    struct caller caller;
    if (!find_caller(java, blob, &caller) &&
        !(blob_refresh_machine_code(blob, walk->time) && find_caller(java, blob, &caller)))
        return java_give_up(java);
    return is_unpacking(java, blob, &caller) ? walk_stop(walk, TRUNCATION_RUNTIME)
                                             : java_return(java, &caller, false);
}
