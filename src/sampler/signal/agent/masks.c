/* SIGPROF in signal masks. Many programs block every signal in their worker threads with no thought
 * of this one, so blocking it is only pretended. It is real if the program has a handler for it or
 * is sent one; the thread's timer is then held, so that the program never finds ours pending. */
#include "sampler/signal/agent/agent.h"

#define PROFILING_BIT (UINT64_C(1) << (SIGPROF - 1))

typedef int mask_setter(int how, const sigset_t *set, sigset_t *old);

enum block { NOT_BLOCKED, BLOCK_PRETENDED, BLOCK_REAL };

static THREAD_LOCAL enum block block;
/* The child of a vfork shares these variables; this is the last that made its own mask true. */
static THREAD_LOCAL long settled_child;

static void change_kernel_mask(int how) {
    uint64_t set = PROFILING_BIT;
    raw_call(SYS_rt_sigprocmask, how, &set, NULL, RAW_SIGNAL_SET_SIZE);
}

static bool kernel_blocks(void) {
    uint64_t old = 0;
    raw_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &old, RAW_SIGNAL_SET_SIZE);
    return old & PROFILING_BIT;
}

static void hold_timers(void) {
    timer_hold(true);
    itimer_yield(GAP_BLOCKED);
}

static enum block way_to_block(void) {
    return program_handles_signal() ? BLOCK_REAL : BLOCK_PRETENDED;
}

static void enter(enum block wanted) {
    block = wanted;
    if (wanted == BLOCK_REAL) {
        hold_timers();
        change_kernel_mask(SIG_BLOCK);
        tell_gap(GAP_BLOCKED, NULL);
    } else {
        timer_hold(false);
        change_kernel_mask(SIG_UNBLOCK);
    }
}

void mask_adopt(bool blocked_by_creator) {
    if (blocked_by_creator || kernel_blocks())
        enter(way_to_block());
    else
        timer_hold(false);
}

bool mask_is_blocked(void) {
    return block == BLOCK_PRETENDED;
}

static void settle_child(void) {
    long pid = raw_call(SYS_getpid);
    if (settled_child != pid && block == BLOCK_PRETENDED)
        change_kernel_mask(SIG_BLOCK);
    settled_child = pid;
}

void mask_expose(bool exposed) {
    if (block != BLOCK_PRETENDED || agent.retired)
        return;
    if (!agent_is_at_home()) {
        settle_child();
    } else if (exposed) {
        timer_hold(true);
        change_kernel_mask(SIG_BLOCK);
    } else {
        enter(way_to_block());
    }
}

bool mask_defer(ucontext_t *context) {
    if (block != BLOCK_PRETENDED || !agent_is_at_home())
        return false;
    enter(BLOCK_REAL);
    sigaddset(&context->uc_sigmask, SIGPROF);
    return true;
}

static enum block block_after(int how, bool named) {
    if (how == SIG_UNBLOCK ? named : how == SIG_SETMASK && !named)
        return NOT_BLOCKED;
    return block == NOT_BLOCKED && named ? way_to_block() : block;
}

static int change_own_mask(mask_setter *setter, int how, const sigset_t *set, sigset_t *old) {
    enum block before = block, after = block_after(how, sigismember(set, SIGPROF));
    sigset_t changed = *set;
    if (after == BLOCK_PRETENDED)
        sigdelset(&changed, SIGPROF);
    if (after == BLOCK_REAL)
        hold_timers();
    block = after;
    int result = setter(how, &changed, old);
    if (after == BLOCK_REAL)
        tell_gap(GAP_BLOCKED, NULL);
    else
        timer_hold(false);
    if (result == 0 && old && before == BLOCK_PRETENDED)
        sigaddset(old, SIGPROF);
    return result;
}

static int change_mask(mask_setter *setter, int how, const sigset_t *set, sigset_t *old) {
    bool is_valid = how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
    bool concerns_us = block != NOT_BLOCKED || (set && sigismember(set, SIGPROF));
    if (!agent.area || !concerns_us || (set && !is_valid) || agent.retired)
        return setter(how, set, old);
    /* Within a handler whose mask has it: the return from there will undo whatever is set now. */
    if (block == NOT_BLOCKED && kernel_blocks())
        return setter(how, set, old);
    if (!agent_is_at_home()) {
        settle_child();
        return setter(how, set, old);
    }
    sigset_t none = {0};
    return change_own_mask(setter, set ? how : SIG_BLOCK, set ? set : &none, old);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    return change_mask(originals()->pthread_sigmask, how, set, old);
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    return change_mask(originals()->sigprocmask, how, set, old);
}
