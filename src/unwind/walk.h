/* The walk from a thread's registers to its entry point. It knows no object format: each range of
 * code has a stepper, which takes it from a frame to the caller. */
#ifndef PERCH_UNWIND_WALK_H
#define PERCH_UNWIND_WALK_H

#include "base/vec.h"
#include "profile/model.h"
#include "unwind/machine.h"

enum { WALK_FRAME_LIMIT = 65536 };

/* A code object. Walks only pass it along. */
struct code;

struct code_range {
    uint64_t start, end;
    uint64_t bias; /* an address less this is an offset in `code` */
    struct code *code;
    struct stepper *stepper;
};

/* The address space at the time of a sample. */
struct code_finder {
    /* NULL if no code is there. The range lasts until the walk ends. */
    const struct code_range *(*find)(struct code_finder *finder, uint64_t address);
    /* Reads machine code; false unless all of it can be read. */
    bool (*read)(struct code_finder *finder, uint64_t address, void *bytes, size_t size);
};

enum step {
    STEP_ON,   /* the registers are now the caller's */
    STEP_ROOT, /* this frame is the entry point */
    STEP_STOP, /* see walk_stop */
};

struct stepper {
    /* Emits the frames at the walk's pc, innermost first, and goes to the caller. */
    enum step (*step)(struct stepper *stepper, struct walk *walk, const struct code_range *range);
    void (*free)(struct stepper *stepper);
};

/* Fills the pages of a copy that could not be read. It is no address of code or of a stack. */
#define STACK_GAP_WORD UINT64_C(0xfffffffdfffffffd)

/* The stack as it was at the sample. Frames come from here and never from the live process. */
struct stack_copy {
    const uint8_t *bytes;
    uint64_t start;
    size_t size;
    /* Why a frame that lies after the copy is out of reach: the limit, or a page never touched. */
    enum truncation beyond;
};

/* Return addresses that the kernel found by frame pointers, from `first_fp` on; there may be none.
 * They are all that is known of other stacks, and junk unless the code keeps frame pointers. */
struct frame_chain {
    const uint64_t *returns;
    size_t count;
    uint64_t first_fp;
};

struct walk_frame {
    struct code *code;
    uint64_t offset;
};

/* Zeroed at first, and reused from sample to sample so that walking allocates nothing. */
struct walk {
    /* Set by the caller of walk_run. */
    struct code_finder *finder;
    struct stack_copy stack;
    struct stack_copy interrupted_stack; /* becomes `stack` if a signal's frame leads there */
    struct frame_chain chain;
    uint64_t time;

    const struct machine *machine;
    struct registers registers;
    /* The pc is that of an instruction about to run, not a return address: true in the first frame
     * and in one that a signal interrupted. */
    bool interrupted;
    /* Steppers may keep to pc, sp and fp unless this is set. A walk that stops for an unknown
     * register is done again with it. */
    bool thorough;
    enum truncation truncation;
    VEC(struct walk_frame) frames; /* leaf first */
    u64_vec trail;                 /* the stack pointers of the first of them */
};

/* Fills in `frames`, and returns why they do not reach the entry point. There are none if the first
 * pc is in no known code. */
enum truncation walk_run(struct walk *walk, const struct registers *registers);
void walk_free(struct walk *walk);
/* Each step waits for the word that the last one read, and a copy is seldom in the processor's
 * cache. This asks at once for the places on `trail`, that of the thread's last walk. */
void walk_prefetch(const struct stack_copy *stack, const u64_vec *trail);

/* For steppers. */

/* The address that the frame is looked up by. A call may be its function's last instruction, so for
 * a caller this is the byte before the return address. */
static inline uint64_t walk_address(const struct walk *walk) {
    return walk->registers.pc - !walk->interrupted;
}

static inline uint64_t walk_sp(const struct walk *walk) {
    return walk->registers.values[walk->machine->sp];
}

static inline void walk_emit(struct walk *walk, struct code *code, uint64_t offset) {
    vec_push(&walk->frames, (struct walk_frame){code, offset});
}

static inline enum step walk_stop(struct walk *walk, enum truncation reason) {
    walk->truncation = reason;
    return STEP_STOP;
}

/* Reads a word of the stack copy. */
static inline bool walk_read(const struct walk *walk, uint64_t address, uint64_t *word) {
    uint64_t offset = address - walk->stack.start;
    if (offset >= walk->stack.size || walk->stack.size - offset < walk->machine->word_size)
        return false;
    *word = 0;
    if (walk->machine->word_size == 8)
        memcpy(word, walk->stack.bytes + offset, 8);
    else
        memcpy(word, walk->stack.bytes + offset, 4);
    return true;
}

/* Stops with the reason why `address` could not be read. */
enum step walk_stop_unreadable(struct walk *walk, uint64_t address);

/* Goes to a caller. Of the other registers only fp, as the stepper left it, is still known. */
static inline enum step walk_return(struct walk *walk, uint64_t pc, uint64_t sp) {
    struct registers *registers = &walk->registers;
    registers->known &= UINT32_C(1) << walk->machine->fp;
    registers_set(registers, walk->machine->sp, sp);
    registers->pc = pc & walk->machine->address_mask;
    walk->interrupted = false;
    return STEP_ON;
}

#endif
