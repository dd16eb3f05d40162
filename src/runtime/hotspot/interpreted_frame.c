#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/frames.h"
#include "runtime/hotspot/method.h"

/* Offsets from a frame's rbp. */
enum {
    FRAME_TOP = 16,
    SLOT_CALLER_SP = -8,
    SLOT_METHOD = -24,
    SLOT_POOL_CACHE = -48,
    SLOT_BYTECODE = -64,
    SLOT_MONITORS = -72,
};

/* What lies between a native method's frame and its callee: a result, a lock, and arguments. */
enum { NATIVE_CALL_AREA = 512 };

static bool holds_bytecode(const struct method *method, struct value pointer) {
    return pointer.known && pointer.bits - method->bytecodes < method->bytecode_size;
}

/* The slots of a frame that is still being made may not be known. */
static bool fits_frame(const struct java_walk *java, const struct method *method, struct value fp) {
    struct value cache = lookahead_load(&java->ahead, fp, SLOT_POOL_CACHE),
                 bytecode = lookahead_load(&java->ahead, fp, SLOT_BYTECODE);
    bool settled = !java->walk->interrupted;
    return (!settled || !cache.known || cache.bits == method->pool_cache) &&
           (!bytecode.known || !method->bytecode_size || holds_bytecode(method, bytecode));
}

/* A running method has its place in a register, and saves it to the frame before a call. */
static uint64_t bytecode_index(const struct java_walk *java, const struct method *method,
                               struct value fp) {
    const struct registers *registers = &java->walk->registers;
    struct value pointer = {registers->values[R13],
                            java->walk->interrupted && registers_has(registers, R13)};
    if (!holds_bytecode(method, pointer))
        pointer = lookahead_load(&java->ahead, fp, SLOT_BYTECODE);
    return holds_bytecode(method, pointer) ? pointer.bits - method->bytecodes : 0;
}

/* False if the frame is not that of the method that it points to. */
static bool emit_method(struct java_walk *java, struct value fp) {
    struct value address = lookahead_load(&java->ahead, fp, SLOT_METHOD);
    struct method *method = address.known ? method_find(java->vm, address.bits) : NULL;
    if (!method) {
        walk_emit(java->walk, &java->vm->unknown_code, 0);
        return true;
    }
    if (!fits_frame(java, method, fp))
        method = method_read_again(java->vm, address.bits);
    if (!method || !fits_frame(java, method, fp))
        return false;
    walk_emit(java->walk, &method->code, bytecode_index(java, method, fp));
    return true;
}

/* The frame is complete, at least as the lookahead has left it. */
static enum step leave_frame(struct java_walk *java, struct value fp) {
    struct walk *walk = java->walk;
    if (!fp.known)
        return walk_stop(walk, TRUNCATION_UNKNOWN_REGISTER);
    if (fp.bits % sizeof(uint64_t) != 0 || (!walk->interrupted && fp.bits < walk_sp(walk)))
        return walk_stop(walk, TRUNCATION_BAD_FRAME);
    struct caller caller = caller_of_frame(java, value_of(fp.bits + FRAME_TOP));
    if (!caller.pc.known)
        return walk_stop_unreadable(walk, fp.bits);
    caller.sp = lookahead_load(&java->ahead, fp, SLOT_CALLER_SP);
    if (!emit_method(java, fp))
        return walk_stop(walk, TRUNCATION_BAD_FRAME);
    /* Only a compiled caller needs its sp, and a virtual thread keeps no other's up to date. */
    if (vm_in_interpreter(java->vm, caller.pc.bits))
        caller.sp = value_of(fp.bits + FRAME_TOP);
    return java_return(java, &caller, true);
}

/* For a thread that waits in a native method, when nothing below has saved rbp. The first frame
 * above sp that is a native method's, in every part, is the one. */
static struct value search_native_frame(struct java_walk *java) {
    uint64_t lowest = walk_sp(java->walk) - SLOT_MONITORS;
    for (uint64_t at = lowest; at < lowest + NATIVE_CALL_AREA; at += sizeof(uint64_t)) {
        struct value fp = value_of(at);
        struct caller caller = caller_of_frame(java, value_of(at + FRAME_TOP));
        caller.sp = lookahead_load(&java->ahead, fp, SLOT_CALLER_SP);
        if (!vm_heap_of(java->vm, caller.pc.bits) || !caller_is_credible(java, &caller))
            continue;
        const struct method *method =
            method_find(java->vm, lookahead_load(&java->ahead, fp, SLOT_METHOD).bits);
        if (method && !method->bytecode_size && fits_frame(java, method, fp))
            return fp;
    }
    return (struct value){0};
}

/* The interpreter pops the return address, to restore the caller's sp, and then jumps to it. */
static bool returns_by_jump(struct java_walk *java, enum sight sight, struct caller *caller) {
    const struct value *registers = java->ahead.path.registers;
    *caller = (struct caller){java->ahead.target, registers[RSP], registers[RBP]};
    return sight == SIGHT_JUMP_REGISTER && caller_is_credible(java, caller);
}

/* Within a method's entry rbp is still the caller's, and within its exit it is so again. Code that
 * goes on to a bytecode, calls a method or gives up its frame has a frame by then. */
static enum step leave_unsettled_frame(struct java_walk *java) {
    struct lookahead *ahead = &java->ahead;
    struct blob *interpreter = code_cache_find(java->vm, java->vm->interpreter_start);
    java_look_ahead(java, interpreter);
    if (!ahead->path.registers[RBP].known && java->walk->thorough)
        return leave_frame(java, search_native_frame(java));
    for (enum sight sight; (sight = lookahead_next(ahead));) {
        struct caller caller;
        if (sight == SIGHT_LEAVE || sight == SIGHT_JUMP_TABLE)
            return leave_frame(java, ahead->path.registers[RBP]);
        if (returns_by_jump(java, sight, &caller) || caller_at_exit(java, sight, &caller))
            return java_return(java, &caller, vm_in_interpreter(java->vm, caller.pc.bits));
        if (sight == SIGHT_JUMP_MEMORY)
            return leave_frame(java, ahead->path.registers[RBP]);
    }
    if (interpreter && blob_refresh_machine_code(interpreter, java->walk->time))
        return leave_unsettled_frame(java);
    return java_give_up(java);
}

enum step interpreted_step(struct java_walk *java) {
    struct walk *walk = java->walk;
    if (java->after_java) {
        java->ahead.walk = walk;
        java->ahead.path.store_count = 0;
        return leave_frame(java, (struct value){walk->registers.values[X86_64_RBP],
                                                registers_has(&walk->registers, X86_64_RBP)});
    }
    enum step step = leave_unsettled_frame(java);
    if (step == STEP_STOP && !walk->frames.count)
        walk_emit(walk, &java->vm->unknown_code, 0);
    return step;
}
