#include "runtime/hotspot/frames.h"

#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/scopes.h"

/* Code between frames may leave sp where it is, but only a few times in a row. */
enum { WORD = 8, STALL_LIMIT = 4 };

void java_look_ahead(struct java_walk *java, struct blob *blob) {
    lookahead_begin(&java->ahead, java->walk, blob ? blob_machine_code(blob) : (struct cursor){0},
                    blob ? blob->code_start : 0);
}

struct caller caller_of_frame(const struct java_walk *java, struct value top) {
    return (struct caller){lookahead_load(&java->ahead, top, -WORD), top,
                           lookahead_load(&java->ahead, top, -2 * WORD)};
}

struct caller caller_of_fixed_frame(const struct java_walk *java, const struct blob *blob) {
    struct value sp = java->ahead.path.registers[RSP];
    return caller_of_frame(
        java, (struct value){sp.bits + blob->frame_size, sp.known && blob->frame_size});
}

static bool follows_call(struct blob *blob, uint64_t address) {
    enum { LONGEST_CALL = 8 };
    struct cursor code = blob_machine_code(blob);
    for (unsigned size = 2; size <= LONGEST_CALL; size++) {
        struct instruction op;
        if (instruction_decode(cursor_at(code, address - size - blob->code_start), &op) &&
            op.size == size && (op.opcode == 0xe8 || (op.opcode == 0xff && (op.reg & 7) == 2)))
            return true;
    }
    return false;
}

static bool is_return_into_blob(struct blob *blob, uint64_t address) {
    return blob_is_deopt_handler(blob, address) || scopes_has_record(blob, address) ||
           follows_call(blob, address);
}

bool caller_is_credible(struct java_walk *java, const struct caller *caller) {
    struct vm *vm = java->vm;
    const struct walk *walk = java->walk;
    uint64_t pc = caller->pc.bits;
    if (!caller->pc.known)
        return false;
    /* These two find their frames by rbp. */
    if (vm_in_interpreter(vm, pc) || pc == vm->call_stub_return)
        return !caller->fp.known || caller->fp.bits >= walk_sp(walk);
    if (!caller->sp.known || caller->sp.bits < walk_sp(walk))
        return false;
    if (!vm_heap_of(vm, pc - 1))
        return walk->finder->find(walk->finder, pc - 1) &&
               walk->machine->call_before(walk, pc).is_call;
    if (code_cache_find_call_site(vm, pc))
        return true;
    struct blob *blob = code_cache_find(vm, pc - 1);
    return blob && is_return_into_blob(blob, pc);
}

bool caller_at_exit(struct java_walk *java, enum sight sight, struct caller *caller) {
    if (sight < SIGHT_RETURN)
        return false;
    const struct value *registers = java->ahead.path.registers;
    struct value sp = registers[RSP];
    *caller = (struct caller){
        lookahead_load(&java->ahead, sp, 0), {sp.bits + WORD, sp.known}, registers[RBP]};
    if (caller_is_credible(java, caller))
        return true;
    /* An exception takes the return address along in a register. */
    *caller = (struct caller){registers[RDX], sp, registers[RBP]};
    return (sight == SIGHT_JUMP_REGISTER || sight == SIGHT_JUMP_OUT) &&
           caller_is_credible(java, caller);
}

enum step java_return(struct java_walk *java, const struct caller *caller, bool from_java) {
    struct walk *walk = java->walk;
    if (!caller->pc.known)
        return walk_stop_unreadable(walk, caller->sp.bits);
    if (caller->fp.known)
        registers_set(&walk->registers, X86_64_RBP, caller->fp.bits);
    else
        registers_forget(&walk->registers, X86_64_RBP);
    java->after_java = from_java;
    uint64_t sp = walk_sp(walk);
    return walk_return(walk, caller->pc.bits, caller->sp.known ? MAX_OF(caller->sp.bits, sp) : sp);
}

enum step java_give_up(struct java_walk *java) {
    enum { ORDINARY_FRAME_SIZE = 512 };
    struct walk *walk = java->walk;
    uint64_t beyond = walk_sp(walk) + ORDINARY_FRAME_SIZE, word;
    if (!walk_read(walk, beyond, &word))
        return walk_stop_unreadable(walk, beyond);
    /* A stub may keep sp in a register that only a thorough walk restores. */
    bool may_retry = !walk->interrupted && !walk->thorough;
    return walk_stop(walk, may_retry ? TRUNCATION_UNKNOWN_REGISTER : TRUNCATION_RUNTIME);
}

static enum step step_frame(struct java_walk *java) {
    struct vm *vm = java->vm;
    uint64_t address = walk_address(java->walk);
    bool is_interpreted = vm_in_interpreter(vm, address);
    vm->has_run_java |= is_interpreted || java->walk->registers.pc == vm->call_stub_return;
    if (is_interpreted)
        return interpreted_step(java);
    struct blob *blob = java->walk->interrupted ? NULL : code_cache_find_call_site(vm, address + 1);
    if (blob)
        return compiled_step_from_call_site(java, blob);
    blob = code_cache_find(vm, address);
    if (blob)
        return blob_is_compiled(blob) ? compiled_step(java, blob) : stub_step(java, blob);
    walk_emit(java->walk, &vm->unknown_code, 0);
    return walk_stop(java->walk, TRUNCATION_RUNTIME);
}

enum step frames_walk(struct vm *vm, struct walk *walk) {
    struct java_walk java; /* not zeroed: the lookahead is large */
    java.vm = vm;
    java.walk = walk;
    java.after_java = false;
    vm_set_time(vm, walk->time);
    enum step step = STEP_ON;
    for (unsigned stalls = 0; step == STEP_ON && vm_heap_of(vm, walk_address(walk));) {
        uint64_t sp = walk_sp(walk);
        step = step_frame(&java);
        stalls = walk_sp(walk) > sp ? 0 : stalls + 1;
        if (step == STEP_ON && stalls > STALL_LIMIT)
            step = walk_stop(walk, TRUNCATION_BAD_FRAME);
    }
    /* Native code calls Java only through a stub. */
    return step == STEP_ON && java.after_java ? walk_stop(walk, TRUNCATION_BAD_FRAME) : step;
}
