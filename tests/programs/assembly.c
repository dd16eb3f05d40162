/* Hand-written x86-64 functions, each of which counts its argument down. */
#include "scenario.h"

void realigns(long count), keeps_cfa_in_rbx(long count), bare_leaf(long count),
    junk_in_rbp(long count), hides_caller(long count), returns_unseen(long count);

#define FUNCTION(name, body)                                                         \
    __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" body \
            ".size " #name ", .-" #name "\n")
#define COUNT_DOWN "1: dec %rdi\n jnz 1b\n"

/* The CFA is *(rsp + 8) + 8. */
FUNCTION(realigns, ".cfi_startproc\n mov %rsp, %rax\n .cfi_def_cfa_register %rax\n sub $64, %rsp\n"
                   "and $-64, %rsp\n mov %rax, 8(%rsp)\n"
                   ".cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n" COUNT_DOWN
                   "mov 8(%rsp), %rsp\n .cfi_def_cfa %rsp, 8\n ret\n .cfi_endproc\n");

/* Its callee saves rbx and spoils it, so the walk has to bring rbx back. */
FUNCTION(spoils_rbx,
         ".cfi_startproc\n push %rbx\n .cfi_adjust_cfa_offset 8\n .cfi_offset %rbx, -16\n"
         "xor %ebx, %ebx\n" COUNT_DOWN
         "pop %rbx\n .cfi_adjust_cfa_offset -8\n ret\n .cfi_endproc\n");
FUNCTION(keeps_cfa_in_rbx,
         ".cfi_startproc\n push %rbx\n .cfi_adjust_cfa_offset 8\n .cfi_offset %rbx, -16\n"
         "mov %rsp, %rbx\n .cfi_def_cfa_register %rbx\n and $-256, %rsp\n call spoils_rbx\n"
         "mov %rbx, %rsp\n pop %rbx\n .cfi_def_cfa %rsp, 8\n ret\n .cfi_endproc\n");

FUNCTION(bare_leaf, COUNT_DOWN "ret\n");
/* rbp points at what looks like a frame: a zero and the address of code. */
FUNCTION(junk_in_rbp,
         "push %rbp\n lea realigns+3(%rip), %rax\n push %rax\n push $0\n mov %rsp, %rax\n"
         "mov %rax, %rbp\n" COUNT_DOWN "add $16, %rsp\n pop %rbp\n ret\n");
/* rbp is still its caller's, and following it would skip the caller. */
FUNCTION(hides_caller, "push $0\n push $0\n" COUNT_DOWN "add $16, %rsp\n ret\n");

/* Nothing tells where its frame ends: it comes back through a pointer that it keeps on the stack.
 */
FUNCTION(returns_unseen, "lea 2f(%rip), %rax\n push %rax\n push $0\n" COUNT_DOWN
                         "jmp *8(%rsp)\n 2: add $16, %rsp\n ret\n");

#define SCENARIO(function)                                                     \
    FRAME void calls_##function(void) {                                        \
        for (double until = thread_seconds() + 0.2; thread_seconds() < until;) \
            function(1000000);                                                 \
    }

SCENARIO(realigns)
SCENARIO(keeps_cfa_in_rbx)
SCENARIO(bare_leaf)
SCENARIO(junk_in_rbp)
SCENARIO(hides_caller)
SCENARIO(returns_unseen)

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"realigns", calls_realigns},
                                                {"keeps_cfa_in_rbx", calls_keeps_cfa_in_rbx},
                                                {"bare_leaf", calls_bare_leaf},
                                                {"junk_in_rbp", calls_junk_in_rbp},
                                                {"hides_caller", calls_hides_caller},
                                                {"returns_unseen", calls_returns_unseen},
                                                {0}};
    RUN_SCENARIO(scenarios, argc, argv);
}
