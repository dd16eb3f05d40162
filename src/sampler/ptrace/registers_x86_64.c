#include "sampler/ptrace/registers.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

enum {
    CODE_SEGMENT_32 = 0x23,
    CLOSE_32 = 6,
    ERESTARTNOHAND = 514, /* the kernel's: start again, unless a signal handler runs first */
};

static void set_all(struct registers *registers, const uint64_t *values, unsigned count,
                    uint64_t mask) {
    for (unsigned i = 0; i < count; i++)
        registers_set(registers, i, values[i] & mask);
}

static bool is_in_call(const struct user_regs_struct *saved) {
    return (int)saved->orig_rax >= 0;
}

bool registers_read(int tid, struct registers *registers, bool *in_system_call) {
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, 0, &r) != 0)
        return false;
    const uint64_t narrow[] = {r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi};
    const uint64_t wide[] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
                             r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
    *registers = (struct registers){r.cs == CODE_SEGMENT_32 ? ARCH_I386 : ARCH_X86_64, 0, r.rip};
    if (registers->arch == ARCH_I386)
        set_all(registers, narrow, sizeof narrow / sizeof *narrow, UINT32_MAX);
    else
        set_all(registers, wide, sizeof wide / sizeof *wide, UINT64_MAX);
    *in_system_call = is_in_call(&r);
    return true;
}

/* close has given up its descriptor even if it fails. */
void registers_restart_call(int tid) {
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, 0, &r) == 0 && is_in_call(&r) && (long)r.rax == -EINTR &&
        r.orig_rax != (r.cs == CODE_SEGMENT_32 ? CLOSE_32 : SYS_close))
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), (long)-ERESTARTNOHAND);
}
