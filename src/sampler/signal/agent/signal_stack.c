/* A signal's frame takes up to 11 KB, which a small stack may not have to spare. So each thread
 * gets a signal stack, of which the program sees nothing, for as long as it has none of its own. */
#include "sampler/signal/agent/agent.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum {
    /* The program's handlers run here too if they ask for a signal stack without having one. Pages
     * that are never touched cost nothing. */
    SIGNAL_STACK_SIZE = 256 * 1024,
    ROOM_FOR_TWO_HANDLERS = 32 * 1024,
    USUAL_FRAME_SIZE = 5 * 1024, /* where the kernel does not say */
    HANDLER_SIZE = 1024,
};

static _Atomic bool has_tight_stack, has_useless_stack;

static stack_t current_stack(void) {
    stack_t current = {.ss_flags = SS_DISABLE};
    raw_call(SYS_sigaltstack, NULL, &current);
    return current;
}

void signal_stack_install(struct thread *thread) {
    if (!thread->signal_stack) {
        long address = raw_call(SYS_mmap, 0, SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        thread->signal_stack = address < 0 ? NULL : (char *)address;
    }
    stack_t ours = {.ss_sp = thread->signal_stack, .ss_size = SIGNAL_STACK_SIZE};
    if (ours.ss_sp && current_stack().ss_flags & SS_DISABLE)
        raw_call(SYS_sigaltstack, &ours);
}

void signal_stack_remove(const struct thread *thread) {
    if (current_stack().ss_sp == thread->signal_stack)
        raw_call(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE});
}

bool signal_stack_is_tight(void) {
    return has_tight_stack;
}

bool signal_stack_is_useless(void) {
    return has_useless_stack;
}

/* A program may get away with a stack that no frame fits on, as long as it takes no signal there.
 */
static void check_size(size_t size) {
    int errnum = errno;
    size_t frame = getauxval(AT_MINSIGSTKSZ);
    errno = errnum;
    has_tight_stack |= size < ROOM_FOR_TWO_HANDLERS;
    if (size < (frame ? frame : USUAL_FRAME_SIZE) + HANDLER_SIZE && agent_is_at_home()) {
        has_useless_stack = true;
        action_update();
    }
}

EXPORTED int sigaltstack(const stack_t *stack, stack_t *old) {
    struct thread *thread = own_thread;
    bool disables = stack && stack->ss_flags & SS_DISABLE;
    if (stack && !disables && agent_is_active())
        check_size(stack->ss_size);
    int result = originals()->sigaltstack(stack, old);
    if (result != 0 || !thread)
        return result;
    if (disables && agent_is_active())
        signal_stack_install(thread);
    if (old && old->ss_sp == thread->signal_stack)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    return 0;
}
