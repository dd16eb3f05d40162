/* SIGPROF's action. The agent's handler stays in place; what the program sets is remembered, shown
 * back to it, and carried out for each SIGPROF that the agent's timers did not send. */
#include "sampler/signal/agent/agent.h"

#include <errno.h>

/* The C library's own, which no sanitizer stands in front of. */
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

/* Written in turns, so that a handler never reads one that is half done. */
static struct sigaction actions[4];
static _Atomic unsigned actions_written, current_action;
/* The signals whose handlers block SIGPROF without the program having asked for it. */
static _Atomic uint64_t shielded;

static const struct sigaction *program_action(void) {
    return &actions[current_action];
}

static void remember(const struct sigaction *action) {
    unsigned place = ++actions_written % COUNT_OF(actions);
    actions[place] = *action;
    current_action = place;
}

bool program_ignores_signal(void) {
    return program_action()->sa_handler == SIG_IGN;
}

bool program_handles_signal(void) {
    return program_action()->sa_handler != SIG_DFL && !program_ignores_signal();
}

static void handle(int signal, siginfo_t *info, void *context);

/* With the program's mask and flags, the kernel prepares for its handler just as it would have. */
void action_update(void) {
    struct sigaction ours = *program_action();
    if (!program_handles_signal()) {
        sigfillset(&ours.sa_mask);
        ours.sa_flags = SA_RESTART | (signal_stack_is_useless() ? 0 : SA_ONSTACK);
    }
    ours.sa_sigaction = handle;
    ours.sa_flags = (int)(((unsigned)ours.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
    __sigaction(SIGPROF, &ours, NULL);
}

static void send_again(siginfo_t *info, bool to_thread) {
    long tid = raw_call(SYS_gettid), pid = raw_call(SYS_getpid);
    if (to_thread)
        raw_call(SYS_rt_tgsigqueueinfo, pid, tid, SIGPROF, info);
    else if (raw_call(SYS_rt_sigqueueinfo, pid, SIGPROF, info) != 0)
        raw_call(SYS_kill, pid, SIGPROF); /* only the main thread may speak for another sender */
}

static void pass_on(siginfo_t *info, ucontext_t *context) {
    void (*handler)(int, siginfo_t *, void *) = program_action()->sa_sigaction;
    if (mask_defer(context)) {
        send_again(info, info->si_code == SI_TKILL);
    } else if (program_handles_signal()) {
        if ((unsigned)program_action()->sa_flags & SA_RESETHAND) {
            remember(&(struct sigaction){.sa_handler = SIG_DFL});
            action_update();
        }
        handler(SIGPROF, info, context);
    } else if (!program_ignores_signal()) {
        __sigaction(SIGPROF, program_action(), NULL);
        send_again(info, true);
    }
}

static void handle(int signal, siginfo_t *info, void *context) {
    if (!timer_sent(info)) {
        pass_on(info, context);
        return;
    }
    int errnum = errno;
    take_sample(info, context);
    errno = errnum;
}

void action_install(void) {
    __sigaction(SIGPROF, NULL, &actions[current_action]);
    action_update();
}

/* Only "ignore" matters, as exec keeps it. Otherwise the handler stays, for a signal on its way. */
void action_restore(void) {
    struct sigaction current;
    if (program_ignores_signal() && __sigaction(SIGPROF, NULL, &current) == 0 &&
        current.sa_sigaction == handle)
        __sigaction(SIGPROF, program_action(), NULL);
}

static int set_profiling_action(const struct sigaction *action, struct sigaction *old) {
    struct sigaction before = *program_action();
    if (agent.retired || !agent_is_at_home()) {
        int result = originals()->sigaction(SIGPROF, action, old);
        if (result == 0 && old && old->sa_sigaction == handle)
            *old = before;
        return result;
    }
    if (action) {
        remember(action);
        action_update();
        mask_expose(false);
    }
    if (old)
        *old = before;
    return 0;
}

/* A sample taken within a handler that is on a small signal stack would overflow it. */
static int set_other_action(int signal, const struct sigaction *action, struct sigaction *old) {
    uint64_t bit = UINT64_C(1) << (unsigned)(signal - 1) % 64;
    bool was_shielded = shielded & bit;
    bool shields = action && action->sa_flags & SA_ONSTACK && signal_stack_is_tight() &&
                   !sigismember(&action->sa_mask, SIGPROF);
    struct sigaction changed;
    if (shields) {
        changed = *action;
        sigaddset(&changed.sa_mask, SIGPROF);
    }
    int result = originals()->sigaction(signal, shields ? &changed : action, old);
    if (result == 0 && old && was_shielded)
        sigdelset(&old->sa_mask, SIGPROF);
    if (result == 0 && action && shields != was_shielded)
        shielded ^= bit;
    return result;
}

EXPORTED int sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    if (!agent.area)
        return originals()->sigaction(signal, action, old);
    return signal == SIGPROF ? set_profiling_action(action, old)
                             : set_other_action(signal, action, old);
}

static sighandler_t set_handler(sighandler_t handler, unsigned flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    return sigaction(SIGPROF, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler) {
    return number == SIGPROF && handler != SIG_ERR ? set_handler(handler, SA_RESTART)
                                                   : originals()->signal(number, handler);
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler) {
    return number == SIGPROF && handler != SIG_ERR ? set_handler(handler, SA_RESETHAND | SA_NODEFER)
                                                   : originals()->sysv_signal(number, handler);
}

/* What `signal` stands for in a program that is compiled as strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return sysv_signal(number, handler);
}

EXPORTED sighandler_t ssignal(int number, sighandler_t handler) {
    return signal(number, handler);
}

EXPORTED sighandler_t bsd_signal(int number, sighandler_t handler);
sighandler_t bsd_signal(int number, sighandler_t handler) {
    return signal(number, handler);
}

EXPORTED int sigignore(int number) {
    return sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

EXPORTED sighandler_t sigset(int number, sighandler_t handler) {
    struct sigaction action = {.sa_handler = handler}, old;
    sigset_t set, old_set;
    bool holds = handler == SIG_HOLD;
    sigemptyset(&set);
    if (sigaddset(&set, number) != 0 || sigaction(number, holds ? NULL : &action, &old) != 0 ||
        sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &set, &old_set) != 0)
        return SIG_ERR;
    return sigismember(&old_set, number) ? SIG_HOLD : old.sa_handler;
}
