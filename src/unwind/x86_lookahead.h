/* Finds a frame's caller where no table tells: in prologues, epilogues, stubs, adapters and the
 * interpreter's entries and exits. It runs the code ahead of the pc on paper, following only what
 * moves registers to and from the stack, until the code calls, returns or leaves. Every branch is
 * open to it, as all paths through sound code agree on the stack. */
#ifndef PERCH_UNWIND_X86_LOOKAHEAD_H
#define PERCH_UNWIND_X86_LOOKAHEAD_H

#include "unwind/walk.h"
#include "unwind/x86_instruction.h"

enum { LOOKAHEAD_STORE_LIMIT = 256, LOOKAHEAD_FORK_LIMIT = 48, LOOKAHEAD_SEEN_BITS = 4096 };

struct value {
    uint64_t bits;
    bool known;
};

static inline struct value value_of(uint64_t bits) {
    return (struct value){bits, true};
}

struct path {
    uint64_t pc;
    struct value registers[GENERAL_REGISTERS];
    size_t store_count;
};

/* What a path has come to. Its registers are as they are before that instruction. */
enum sight {
    SIGHT_NOTHING, /* no path is left */
    SIGHT_CALL,    /* the path's pc is the return address; it goes on from there */
    SIGHT_LEAVE,   /* rbp is about to be given up; it goes on */
    SIGHT_RETURN,
    SIGHT_JUMP_OUT,      /* to code elsewhere */
    SIGHT_JUMP_REGISTER, /* to `target` */
    SIGHT_JUMP_MEMORY,   /* through a pointer */
    SIGHT_JUMP_TABLE,
};

struct lookahead {
    struct path path;
    struct value target;

    const struct walk *walk;
    struct cursor code;
    uint64_t code_start;
    enum sight sight;
    unsigned budget;
    size_t fork_count;
    struct path forks[LOOKAHEAD_FORK_LIMIT]; /* branches not yet taken */
    uint8_t seen[LOOKAHEAD_SEEN_BITS / 8];   /* branches and jumps, by a hash of their address */
    struct {
        uint64_t address;
        struct value value;
    } stores[LOOKAHEAD_STORE_LIMIT];
};

/* Begins at the walk's registers. `code` lies at `code_start`, and may be empty. */
void lookahead_begin(struct lookahead *ahead, const struct walk *walk, struct cursor code,
                     uint64_t code_start);
/* Runs to the next sight; after one that ends a path, along another. */
enum sight lookahead_next(struct lookahead *ahead);
/* A word of the stack as the path has left it, at `base` plus `offset`. */
struct value lookahead_load(const struct lookahead *ahead, struct value base, int64_t offset);

#endif
