/* How to leave a frame of JIT code that has no unwind table, judged from the code itself. */
#ifndef PERCH_RUNTIME_JIT_FRAME_RULE_H
#define PERCH_RUNTIME_JIT_FRAME_RULE_H

#include "unwind/walk.h"

enum frame_shape {
    SHAPE_UNDECIDED,
    SHAPE_POINTER,  /* the frame pointer is the function's own */
    SHAPE_SIZED,    /* it is not, and the return address is at a known depth */
    SHAPE_PROBABLE, /* likewise, if what lies there is a return address */
    SHAPE_STUB,     /* likewise, unless the frame pointer leads to the frame of a stub of V8's */
};

struct frame_rule {
    uint8_t shape;
    uint8_t fp_depth; /* how far below the return address the caller's frame pointer is; or 0 */
    uint16_t size;    /* with the return address */
};

/* Machine code around the walk's pc. */
struct code_excerpt {
    const uint8_t *bytes;
    uint64_t start;
    size_t size;
    bool from_entry; /* it begins where the function does */
};

/* The rule for the walk's pc; `code` may be empty. */
struct frame_rule frame_rule_of_code(const struct walk *walk, struct code_excerpt code);
/* The rule in one of CPython's trampolines, which needs no code: its process may be gone. */
struct frame_rule frame_rule_of_trampoline(const struct walk *walk, uint64_t start, uint64_t size);
/* Goes to the caller. Emits nothing. */
enum step frame_rule_step(struct frame_rule rule, struct walk *walk);

#endif
