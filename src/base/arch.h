#ifndef PERCH_BASE_ARCH_H
#define PERCH_BASE_ARCH_H

/* Instruction sets. Recordings store these numbers. */
enum arch { ARCH_UNKNOWN, ARCH_X86_64, ARCH_I386, ARCH_ARM64, ARCH_ARM32, ARCH_THUMB, ARCH_COUNT };

#if defined(__x86_64__)
#define ARCH_HOST ARCH_X86_64
#elif defined(__aarch64__)
#define ARCH_HOST ARCH_ARM64
#else
#error "perch runs on x86-64 and arm64"
#endif

static inline const char *arch_name(enum arch arch) {
    static const char *const names[] = {"unknown", "x86_64", "i386", "arm64", "arm", "thumb"};
    return names[arch < ARCH_COUNT ? arch : ARCH_UNKNOWN];
}

#endif
