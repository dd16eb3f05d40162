/* Frames of the VM's own generated code: calls into the VM, adapters, dispatch and intrinsics. */
#include "base/text.h"
#include "runtime/hotspot/frames.h"

enum { ARGUMENT_AREA_LIMIT = 4096 };

/* An adapter makes room for the interpreter's arguments, and leaves the caller's own sp in r13. */
static void mind_adapter(const struct java_walk *java, const struct blob *blob, enum sight sight,
                         struct caller *caller) {
    struct value r13 = java->ahead.path.registers[R13];
    if (sight == SIGHT_JUMP_REGISTER && r13.known && strstr(blob->name, "adapter") &&
        r13.bits - caller->sp.bits < ARGUMENT_AREA_LIMIT)
        caller->sp = r13;
}

static bool find_caller(struct java_walk *java, struct blob *blob, struct caller *caller) {
    java_look_ahead(java, blob);
    for (enum sight sight; (sight = lookahead_next(&java->ahead));) {
        if (caller_at_exit(java, sight, caller)) {
            mind_adapter(java, blob, sight, caller);
            return true;
        }
    }
    java_look_ahead(java, NULL);
    *caller = caller_of_fixed_frame(java, blob);
    return !java->walk->interrupted && caller_is_credible(java, caller);
}

/* Interpreter frames that are being made of a compiled one hold only what was on the stack before.
 */
static bool is_unpacking(const struct java_walk *java, const struct blob *blob,
                         const struct caller *caller) {
    return vm_in_interpreter(java->vm, caller->pc.bits) &&
           (strstr(blob->name, "DeoptimizationBlob") || strstr(blob->name, "UncommonTrapBlob"));
}

static enum step leave_call_stub(struct java_walk *java) {
    java_look_ahead(java, NULL);
    struct value fp = java->ahead.path.registers[RBP];
    if (!fp.known || fp.bits < walk_sp(java->walk))
        return java_give_up(java);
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
