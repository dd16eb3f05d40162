/* How much stack there is above a stack pointer. Only the runtime that made a stack knows its top,
 * so this looks for the nearest thing that must lie beyond it. */
#ifndef PERCH_SAMPLER_BPF_KERNEL_EXTENT_H
#define PERCH_SAMPLER_BPF_KERNEL_EXTENT_H

#include "sampler/bpf/kernel/common.h"

#include <asm-generic/errno-base.h>

enum {
    SMALL_STACK = 128 << 10, /* copying this much costs about as much as asking whether to */
    ENTRY_FRAME = 128,
    GUESSED_GAP_LIMIT = 16,
    SIGNAL_FRAME_LIMIT = 16 << 10,
    SMALLEST_GOROUTINE_STACK = 2048,
    LARGEST_GOROUTINE_STACK = 1 << 30,
};

struct extent {
    __u64 sp, goroutine; /* given */
    __u64 size;
    __u32 end;       /* enum stack_end, if all of `size` is copied */
    __u32 gap_limit; /* the copy ends after this many unreadable pages; 0 for never */
};

struct span {
    __u64 low, high;
};

/* The main stack ends at the program's arguments. C libraries put a thread's control block right
 * above its stack, and tell the kernel of two places in it. */
static __always_inline __u64 distance_to_landmark(__u64 task, __u64 mm, __u64 sp) {
    __u64 main_stack = field_word(mm, MM_START_STACK) - sp;
    if (main_stack <= SMALL_STACK)
        return main_stack;
    __u64 thread_pointer = field_word(task, TASK_THREAD_POINTER) - sp;
    __u64 exit_flag = field_word(task, TASK_CLEAR_CHILD_TID) - sp;
    return SMALLER(main_stack, SMALLER(thread_pointer, exit_flag));
}

/* Go keeps the running goroutine in a register, and that begins with its stack's bounds. */
static __always_inline __u64 goroutine_stack_size(const struct extent *extent) {
    struct span stack;
    bpf_probe_read_user(&stack, sizeof stack, (const void *)extent->goroutine);
    __u64 size = stack.high - stack.low;
    bool is_stack = size >= SMALLEST_GOROUTINE_STACK && size <= LARGEST_GOROUTINE_STACK &&
                    !(size & (size - 1)) && !(stack.low % SMALLEST_GOROUTINE_STACK);
    return is_stack && extent->sp - stack.low < size ? stack.high - extent->sp : 0;
}

static long read_mapping(void *task, void *vma, struct span *mapping) {
    bpf_probe_read_kernel(&mapping->low, sizeof mapping->low, vma + settings.fields[VMA_START]);
    bpf_probe_read_kernel(&mapping->high, sizeof mapping->high, vma + settings.fields[VMA_END]);
    return 0;
}

static __always_inline int set_size(struct extent *extent, __u64 size, __u64 limit) {
    extent->size = SMALLER(size, limit);
    extent->end = size > limit ? STACK_END_LIMIT : STACK_END_TOP;
    return 0;
}

/* A fiber's stack may end anywhere. If its mapping may be its own, all of that is taken, but for
 * the untouched depths of a neighbour. */
static __always_inline int guess_size(struct extent *extent, __u64 mm, struct span mapping) {
    bool in_heap =
        mapping.low < field_word(mm, MM_BRK) && mapping.high > field_word(mm, MM_START_BRK);
    bool is_own = !in_heap && mapping.high - mapping.low <= COPIED_STACK_LIMIT + SMALL_STACK;
    extent->gap_limit = GUESSED_GAP_LIMIT;
    return set_size(extent, mapping.high - extent->sp, is_own ? COPIED_STACK_LIMIT : SMALL_STACK);
}

VERIFIED_ALONE int measure_stack(struct extent *extent) {
    if (!extent)
        return 0;
    __u64 task = bpf_get_current_task(), mm = field_word(task, TASK_MM), sp = extent->sp;
    __u64 distance = distance_to_landmark(task, mm, sp);
    if (distance <= SMALL_STACK)
        return set_size(extent, distance + ENTRY_FRAME, COPIED_STACK_LIMIT);
    __u64 size = goroutine_stack_size(extent);
    if (size)
        return set_size(extent, size, COPIED_STACK_LIMIT);
    struct span mapping = {sp, sp};
    long failure = bpf_find_vma(bpf_get_current_task_btf(), sp, read_mapping, &mapping, 0);
    /* The mappings may be locked, or sp may be below a stack that is about to grow. */
    if (distance < (failure ? COPIED_STACK_LIMIT : mapping.high - sp))
        return set_size(extent, distance + ENTRY_FRAME, COPIED_STACK_LIMIT);
    if (failure && failure != -ENOENT)
        mapping = (struct span){0, ~0ULL};
    return guess_size(extent, mm, mapping);
}

struct frame_search {
    __u64 base, size; /* of the signal stack */
    __u64 found;
};

/* A signal's frame holds the bounds of the stack that it was put on, as uc_stack. */
static long look_for_frame(__u32 index, struct frame_search *search) {
    __u64 address = ((search->base + search->size) & -16ULL) - 32 - index * 16ULL, words[3];
    bpf_probe_read_user(words, sizeof words, (const void *)address);
    if (words[0] != search->base || words[2] != search->size)
        return 0;
    bpf_probe_read_user(&search->found, sizeof search->found,
                        (const void *)(address + settings.registers.signal_sp));
    return 1;
}

static __always_inline struct span current_signal_stack(void) {
    __u64 task = bpf_get_current_task(), size = field_word(task, TASK_SIGNAL_STACK_SIZE);
    __u64 base = size ? field_word(task, TASK_SIGNAL_STACK) : 0;
    return (struct span){base, base + size};
}

/* Gives the sp that the signal interrupted, or 0 if that cannot be found. */
static __always_inline __u64 measure_signal_stack(struct extent *extent, struct span stack) {
    struct frame_search search = {stack.low, stack.high - stack.low};
    set_size(extent, stack.high - extent->sp, COPIED_STACK_LIMIT / 2);
    bpf_loop(SMALLER(extent->size, SIGNAL_FRAME_LIMIT) / 16, look_for_frame, &search, 0);
    return search.found;
}

#endif
