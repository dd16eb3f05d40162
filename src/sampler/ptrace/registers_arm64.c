#include "os/process_memory.h"
#include "sampler/ptrace/registers.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#define SVC_0 UINT32_C(0xd4000001)

/* The kernel's layout, spelled out so that this file can be checked on any machine. */
struct saved_registers {
    uint64_t regs[ARM64_SP], sp, pc, flags;
};

bool registers_read(int tid, struct registers *registers, bool *in_system_call) {
    struct saved_registers saved;
    struct iovec place = {&saved, sizeof saved};
    if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &place) != 0 || place.iov_len != sizeof saved)
        return false;
    *registers = (struct registers){ARCH_ARM64, 0, saved.pc};
    for (unsigned i = 0; i < ARM64_SP; i++)
        registers_set(registers, i, saved.regs[i]);
    registers_set(registers, ARM64_SP, saved.sp);
    /* For a call that is to be restarted, pc has been moved back already. */
    uint32_t code[2] = {0};
    process_memory_read(tid, saved.pc - sizeof *code, code, sizeof code);
    *in_system_call = code[0] == SVC_0 || code[1] == SVC_0;
    return true;
}

/* It cannot be done: the result has replaced the first argument, which no tracer is shown. */
void registers_restart_call(int tid) {
}
