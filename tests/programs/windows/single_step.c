/* Runs functions of every shape one instruction at a time, and writes the thread's state at each to
 * steps.bin, with the true callers as it saw the calls happen. Prints its images. */
#include "single_step.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#define APART __attribute__((noinline))

enum { TRAP_FLAG = 0x100, LONGEST_INSTRUCTION = 15 };

static FILE *out;
static volatile int is_stepping, sink, one = 1;
static struct step_record step;
static uint64_t slots[STEP_DEPTH_LIMIT];

static void follow_calls(const CONTEXT *now) {
    uint64_t top = *(const uint64_t *)now->Rsp;
    while (step.depth && slots[step.depth - 1] < now->Rsp)
        step.depth--;
    if (now->Rsp == step.registers[7] - 8 && top > step.pc &&
        top - step.pc <= LONGEST_INSTRUCTION && top != now->Rip) {
        slots[step.depth] = now->Rsp;
        step.returns[step.depth++] = top;
    }
}

static LONG WINAPI on_step(EXCEPTION_POINTERS *exception) {
    CONTEXT *now = exception->ContextRecord;
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP)
        return EXCEPTION_CONTINUE_SEARCH;
    follow_calls(now);
    const uint64_t registers[] = {now->Rax, now->Rdx, now->Rcx, now->Rbx, now->Rsi, now->Rdi,
                                  now->Rbp, now->Rsp, now->R8,  now->R9,  now->R10, now->R11,
                                  now->R12, now->R13, now->R14, now->R15};
    step.pc = now->Rip;
    for (int i = 0; i < 16; i++)
        step.registers[i] = registers[i];
    step.stack_size = (uint64_t)((NT_TIB *)NtCurrentTeb())->StackBase - now->Rsp;
    if (step.depth) {
        fwrite(&step, sizeof step, 1, out);
        fwrite((const void *)now->Rsp, 1, step.stack_size, out);
    }
    now->EFlags = is_stepping ? now->EFlags | TRAP_FLAG : now->EFlags & ~TRAP_FLAG;
    return EXCEPTION_CONTINUE_EXECUTION;
}

APART int leaf(int n) {
    return n * 3 + sink;
}

static int (*volatile pointer)(int) = leaf;

APART static int uses(volatile char *bytes) {
    return bytes[0] = 1;
}

APART static int pushes(int n) {
    int a = pointer(n), b = pointer(a), c = pointer(b), d = pointer(c), e = pointer(d),
        f = pointer(e), g = pointer(f), h = pointer(g);
    return pointer(h) * a + (b ^ c) * d + (e ^ f) * g + h;
}

APART static double saves_vectors(double x) {
    double a = x * pointer(1), b = a * pointer(2);
    return pointer(3) * a + b + x;
}

APART static int allocates(int n) {
    return uses(_alloca(100 * (size_t)n)) + pushes(n);
}

APART static int probes(void) {
    char large[9000];
    return uses(large) + 1;
}

APART static int realigns(void) {
    _Alignas(128) char aligned[40];
    return uses(aligned) + pushes(1);
}

APART static int keeps_frame_pointer(int n) {
    return pointer(n) + pointer(n + 1) + (__builtin_frame_address(0) != NULL);
}

APART static int tail_calls(int n) {
    return leaf(pointer(n) + n);
}

APART static int tail_calls_pointer(int n) {
    int (*chosen)(int) = pointer;
    return chosen(chosen(n) + n);
}

APART static int tail_calls_import(const char *text) {
    return lstrlenA(text + (pointer(0) & 1));
}

APART __attribute__((cold)) static int rare(int n) {
    return n + sink;
}

APART static int has_cold_part(int n) {
    int sum = pointer(n);
    if (n == 1)
        sum += rare(sum) + rare(n);
    return sum + pointer(sum);
}

APART static int switches(int n) {
    switch (n) {
    case 0:
        return pointer(4) + 1;
    case 1:
        return pointer(n) * 5;
    case 2:
        return leaf(9) ^ 3;
    case 3:
        return sink;
    case 4:
        return pointer(1) - leaf(2);
    case 5:
        return leaf(sink) / 7;
    default:
        return 0;
    }
}

static int compare(const void *a, const void *b) {
    return pointer(*(const int *)a) - pointer(*(const int *)b);
}

APART static int calls_libraries(void) {
    typedef int formatter(char *, size_t, const char *, ...);
    static int numbers[] = {5, 2, 8, 1, 9, 3, 7, 4, 6, 0};
    formatter *format = (formatter *)(void *)GetProcAddress(GetModuleHandleA("ntdll"), "_snprintf");
    char text[64];
    qsort(numbers, 10, sizeof *numbers, compare);
    format(text, sizeof text, "%d %s", 1234, "words");
    return (int)strtol(text, NULL, 10) + (int)strtod("1.5e3", NULL);
}

/* What Microsoft's compiler makes and these do not: saves by moves, a frame register other than
 * rbp, a chained part elsewhere, and the epilogue codes of version 2. */
int by_hand(int (*callee)(int));
__asm__(
    ".text\n"
    ".globl by_hand\n"
    "by_hand: mov %rbx, 8(%rsp)\n"
    "  push %r13\n"
    ".Lpushed: sub $64, %rsp\n"
    ".Lallocated: lea 32(%rsp), %r13\n"
    ".Lbody: sub $48, %rsp\n"
    "  mov %rcx, %rbx\n"
    "  jmp .Lpart\n"
    ".Lleave: mov 48(%r13), %rbx\n"
    "  lea 32(%r13), %rsp\n"
    "  pop %r13\n"
    "  jmp *%rax\n"
    ".Lend: int3\n"
    ".Lpart: mov %rbp, 8(%r13)\n"
    ".Lpart_body: xor %ebp, %ebp\n"
    "  call *%rbx\n"
    "  mov %rbx, %rax\n"
    "  mov 8(%r13), %rbp\n"
    "  jmp .Lleave\n"
    ".Lpart_end:\n"
    ".section .xdata\n"
    ".balign 4\n"
    ".Linfo: .byte 2, .Lbody - by_hand, 7, 0x2d\n"
    "  .byte 4, 0x16, 0, 0x06\n"
    "  .byte .Lbody - by_hand, 0x34, 10, 0\n"
    "  .byte .Lbody - by_hand, 0x03, .Lallocated - by_hand, 0x72, .Lpushed - by_hand, 0xd0, 0, 0\n"
    ".Lpart_info: .byte 0x21, .Lpart_body - .Lpart, 2, 0x2d\n"
    "  .byte .Lpart_body - .Lpart, 0x54, 5, 0\n"
    "  .rva by_hand, .Lend, .Linfo\n"
    ".section .pdata\n"
    "  .rva by_hand, .Lend, .Linfo, .Lpart, .Lpart_end, .Lpart_info\n"
    ".text\n");

APART static int calls_by_hand(int n) {
    return uses(_alloca(16 * (size_t)n)) + by_hand(pushes);
}

APART static void work(void) {
    sink = pushes(one) + (int)saves_vectors(one) + allocates(one) + probes() + realigns();
    sink = keeps_frame_pointer(one) + tail_calls(one) + tail_calls_pointer(one);
    sink = tail_calls_import("text") + has_cold_part(one) + calls_by_hand(one);
    for (int i = 0; i < 6 * one; i++)
        sink = switches(i);
    sink = 0;
    sink = calls_libraries();
}

int main(void) {
    static const char *const images[] = {NULL, "ntdll", "kernel32", "kernelbase", "msvcrt"};
    for (size_t i = 0; i < sizeof images / sizeof *images; i++)
        printf("%s %p\n", images[i] ? images[i] : "self", (void *)GetModuleHandleA(images[i]));
    out = fopen("steps.bin", "wb");
    AddVectoredExceptionHandler(TRUE, on_step);
    is_stepping = 1;
    __asm__ volatile("pushfq; orq %0, (%%rsp); popfq" : : "i"(TRAP_FLAG) : "memory", "cc");
    work();
    is_stepping = 0;
    return fclose(out);
}
