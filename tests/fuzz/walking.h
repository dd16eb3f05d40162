/* For the targets that walk a stack. */
#ifndef PERCH_TESTS_FUZZ_WALKING_H
#define PERCH_TESTS_FUZZ_WALKING_H

#include "fuzz.h"
#include "object/binary.h"
#include "unwind/walk.h"

enum { STACK_START = 0x7000 };

/* `stack` is at STACK_START. It is copied, so that a read beyond either end shows. */
static inline void walk_and_check(struct walk *walk, const struct registers *registers,
                                  struct cursor stack) {
    uint8_t *copy = xmalloc(stack.left);
    if (stack.left)
        memcpy(copy, stack.next, stack.left);
    walk->stack = (struct stack_copy){copy, STACK_START, stack.left};
    check(walk_run(walk, registers) < TRUNCATION_COUNT);
    check(walk->frames.count <= WALK_FRAME_LIMIT + 1);
    walk_free(walk);
    free(copy);
}

/* An address space that is all one binary, where it was linked. */
struct binary_space {
    struct code_finder finder;
    struct code_range range;
    const struct binary *binary;
};

static inline const struct code_range *find_in_binary(struct code_finder *finder,
                                                      uint64_t address) {
    return &CONTAINER_OF(finder, struct binary_space, finder)->range;
}

static inline bool read_in_binary(struct code_finder *finder, uint64_t address, void *bytes,
                                  size_t size) {
    return binary_read(CONTAINER_OF(finder, struct binary_space, finder)->binary, address, bytes,
                       size);
}

/* Walks from `pc`, over a stack of frame records that return to the code after it. */
static inline void walk_in_binary(const struct binary *binary, struct stepper *stepper,
                                  uint64_t pc) {
    struct binary_space space = {
        {find_in_binary, read_in_binary}, {0, UINT64_MAX, .stepper = stepper}, binary};
    struct registers registers = {binary_arch(binary), UINT32_MAX, pc};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers.values[i] = STACK_START;
    uint64_t stack[16];
    for (size_t i = 0; i < COUNT_OF(stack); i++)
        stack[i] = i % 4 == 2 ? STACK_START + 8 * (i + 4) : pc + 5 * i + 5;
    walk_and_check(&(struct walk){&space.finder}, &registers, cursor_over(stack, sizeof stack));
}

#endif
