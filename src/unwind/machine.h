/* What the unwinder knows of an architecture. Registers go by their DWARF numbers. */
#ifndef PERCH_UNWIND_MACHINE_H
#define PERCH_UNWIND_MACHINE_H

#include "base/arch.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { REGISTER_COUNT = 32, NO_REGISTER = 255 };

enum {
    X86_64_RAX,
    X86_64_RDX,
    X86_64_RCX,
    X86_64_RBX,
    X86_64_RSI,
    X86_64_RDI,
    X86_64_RBP,
    X86_64_RSP,
    X86_64_R8
};
enum { I386_EAX, I386_ECX, I386_EDX, I386_EBX, I386_ESP, I386_EBP, I386_ESI, I386_EDI };
enum { ARM64_FP = 29, ARM64_LR, ARM64_SP };

struct registers {
    enum arch arch;
    uint32_t known; /* a bit for each entry of `values` */
    uint64_t pc;
    uint64_t values[REGISTER_COUNT];
};

static inline bool registers_has(const struct registers *registers, unsigned number) {
    return number < REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value) {
    registers->values[number] = value;
    registers->known |= UINT32_C(1) << number;
}

static inline void registers_forget(struct registers *registers, unsigned number) {
    registers->known &= ~(UINT32_C(1) << number);
}

struct walk;

/* What the instruction before a return address says about it. */
struct call_site {
    bool is_call;
    uint64_t target; /* 0 if the call is indirect */
};

/* Where a function that has not yet made its frame, or has given it up, keeps its caller. */
struct bare_frame {
    uint16_t size; /* what to add to sp */
    bool holds_fp; /* the caller's frame pointer is at sp */
};

struct machine {
    uint8_t word_size;
    uint8_t sp, fp;
    uint8_t link;          /* the register that a call sets, or NO_REGISTER if calls push */
    uint8_t pc;            /* as DWARF expressions name it, or NO_REGISTER */
    uint32_t preserved;    /* registers that survive a call */
    uint64_t address_mask; /* clears tags and signatures from a code address */

    /* These read the program's code, for frames that have no unwind table. */
    struct call_site (*call_before)(const struct walk *walk, uint64_t return_address);
    /* Whether the instruction about to run at `pc` is part of a prologue or is a return. */
    bool (*is_bare)(const struct walk *walk, uint64_t pc, struct bare_frame *frame);
    /* Whether `code`, which is at `address`, begins with the move of sp into the frame pointer. */
    bool (*sets_frame_pointer)(const uint8_t *code, size_t size, uint64_t address);
    /* With a link register only: the size of the frame above the record that the move at `prologue`
     * points to, and whether any instruction from `start` up to `end` lowers sp. */
    uint64_t (*size_above_record)(const struct walk *walk, uint64_t prologue);
    bool (*grows_stack)(const struct walk *walk, uint64_t start, uint64_t end);
    /* How far the function that starts at `start` lowers sp at once, after its pushes; or 0. NULL
     * where frames do not hang from the frame pointer. */
    uint64_t (*local_size)(const struct walk *walk, uint64_t start);
    /* Whether the code at `address` is the trampoline that a signal handler returns to. */
    bool (*is_signal_return)(const struct walk *walk, uint64_t address);
    /* If the walk's pc is that trampoline, loads the interrupted registers and returns true. May be
     * NULL where such code always has an unwind table. */
    bool (*leave_signal)(struct walk *walk);
};

extern const struct machine machine_x86_64, machine_i386, machine_arm64, machine_thumb;

/* NULL if its stacks cannot be walked. */
const struct machine *machine_for(enum arch arch);

#endif
