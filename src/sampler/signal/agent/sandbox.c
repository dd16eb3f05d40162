/* A program may put itself under a seccomp filter that kills it for a system call of the agent's.
 * So each filter is tried on those calls first, and the agent retires unless all are safe. */
#include "sampler/signal/agent/agent.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

/* The agent can live with an error from any of these. */
static const uint32_t calls_made[] = {SYS_clock_gettime, SYS_close,           SYS_faccessat,
                                      SYS_fgetxattr,     SYS_getcpu,          SYS_getegid,
                                      SYS_geteuid,       SYS_getgid,          SYS_getitimer,
                                      SYS_getppid,       SYS_getuid,          SYS_kill,
                                      SYS_lseek,         SYS_madvise,         SYS_mmap,
                                      SYS_munmap,        SYS_newfstatat,      SYS_prctl,
                                      SYS_pread64,       SYS_prlimit64,       SYS_process_vm_readv,
                                      SYS_read,          SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo,
                                      SYS_setitimer,     SYS_sigaltstack,     SYS_timer_create};
static const uint32_t calls_needed[] = {SYS_rt_sigreturn,  SYS_rt_sigaction, SYS_rt_sigprocmask,
                                        SYS_getpid,        SYS_gettid,       SYS_openat,
                                        SYS_timer_settime, SYS_timer_delete};

static bool jumps(const struct sock_filter *step, uint32_t value) {
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return value == step->k;
    case BPF_JGT:
        return value > step->k;
    case BPF_JGE:
        return value >= step->k;
    default:
        return value & step->k;
    }
}

/* What the filter does with a call. One that looks at arguments is taken to kill. */
static uint32_t verdict_on(const struct sock_fprog *filter, uint32_t call) {
    uint32_t value = 0;
    for (size_t i = 0; i < filter->len; i++) {
        const struct sock_filter *step = &filter->filter[i];
        bool loads = step->code == (BPF_LD | BPF_W | BPF_ABS);
        if (step->code == (BPF_RET | BPF_K))
            return step->k & SECCOMP_RET_ACTION_FULL;
        if (loads && step->k == offsetof(struct seccomp_data, nr))
            value = call;
        else if (loads && step->k == offsetof(struct seccomp_data, arch))
            value = ARCH_HOST == ARCH_ARM64 ? AUDIT_ARCH_AARCH64 : AUDIT_ARCH_X86_64;
        else if (step->code == (BPF_JMP | BPF_JA))
            i += step->k;
        else if (BPF_CLASS(step->code) == BPF_JMP && BPF_SRC(step->code) == BPF_K)
            i += jumps(step, value) ? step->jt : step->jf;
        else
            break;
    }
    return SECCOMP_RET_KILL_PROCESS;
}

static bool allows(uint32_t verdict) {
    return verdict == SECCOMP_RET_ALLOW || verdict == SECCOMP_RET_LOG;
}

static bool is_harmless(const struct sock_fprog *filter) {
    for (size_t i = 0; i < COUNT_OF(calls_needed); i++)
        if (!allows(verdict_on(filter, calls_needed[i])))
            return false;
    for (size_t i = 0; i < COUNT_OF(calls_made); i++) {
        uint32_t verdict = verdict_on(filter, calls_made[i]);
        if (!allows(verdict) && verdict != SECCOMP_RET_ERRNO)
            return false;
    }
    return true;
}

/* Libraries probe for features with calls that have no filter, or flags that strict mode bars. */
__attribute__((noinline)) static void meet_sandbox(bool strict, const struct sock_fprog *filter) {
    if (!strict && (!filter || !filter->filter || is_harmless(filter)))
        return;
    tell_last_mappings();
    tell_gap(GAP_SANDBOX, NULL);
    agent_retire();
}

static void meet_prctl(int option, long mode, long filter) {
    if (option == PR_SET_SECCOMP && (mode == SECCOMP_MODE_STRICT || mode == SECCOMP_MODE_FILTER))
        meet_sandbox(mode == SECCOMP_MODE_STRICT, (const struct sock_fprog *)filter);
}

/* These two take their arguments from where a variadic function would. So they can end in jumps,
 * and leave no frame in the program's stacks. */
EXPORTED int wrap_prctl(int option, long a, long b, long c, long d) __asm__("prctl");
EXPORTED long wrap_syscall(long number, long a, long b, long c, long d, long e,
                           long f) __asm__("syscall");

int wrap_prctl(int option, long a, long b, long c, long d) {
    meet_prctl(option, a, b);
    return originals()->prctl(option, a, b, c, d);
}

long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_seccomp && (int)a == SECCOMP_SET_MODE_FILTER)
        meet_sandbox(false, (const struct sock_fprog *)c);
    else if (number == SYS_seccomp && (int)a == SECCOMP_SET_MODE_STRICT && !(int)b)
        meet_sandbox(true, NULL);
    else if (number == SYS_prctl)
        meet_prctl((int)a, b, c);
    else if ((number == SYS_execve || number == SYS_execveat) && agent_is_at_home())
        itimer_yield(0);
    return originals()->syscall(number, a, b, c, d, e, f);
}
