/* System calls without the C library, for code that runs inside other programs: errno is left
 * alone, no wrapper of theirs is entered, and none is a cancellation point. */
#ifndef PERCH_OS_LINUX_RAW_CALL_H
#define PERCH_OS_LINUX_RAW_CALL_H

#include <sys/syscall.h>

#if defined(__x86_64__)
static inline long raw_call_6(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
#else
static inline long raw_call_6(long number, long a, long b, long c, long d, long e, long f) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e,
                     x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}
#endif

#define RAW_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    raw_call_6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* raw_call(SYS_name, arguments...) gives the result, or an errno negated. */
#define raw_call(...) RAW_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* The size of the kernel's signal set, in which signal N is bit N - 1. */
enum { RAW_SIGNAL_SET_SIZE = 8 };

#endif
