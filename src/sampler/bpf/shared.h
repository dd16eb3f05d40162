/* What the BPF programs and the sampler both know. The programs hold nothing of one kernel or one
 * architecture: all of that comes in `struct copier_settings`. */
#ifndef PERCH_SAMPLER_BPF_SHARED_H
#define PERCH_SAMPLER_BPF_SHARED_H

#include <linux/types.h>

enum {
    COPIED_STACK_LIMIT = 8 << 20,
    COPIED_CHAIN_LIMIT = 128,
    COPIED_REGISTER_WORDS = 34,
    COPY_PAGE = 4096,
    CACHE_LINE = 64,
    THREAD_ID_LIMIT = 1 << 22, /* the kernel's PID_MAX_LIMIT */
    CPU_CLOCK_COOKIE = 1,      /* of a clock that ticks whichever task runs */
};

/* Where the running kernel keeps things: each is an offset in the struct that it is named for. */
enum kernel_field {
    TASK_MM,
    TASK_FLAGS,
    TASK_TGID,
    TASK_PID,
    TASK_THREAD_PID,
    TASK_GROUP_LEADER,
    TASK_CLEAR_CHILD_TID,
    TASK_THREAD_POINTER,
    TASK_SIGNAL_STACK,
    TASK_SIGNAL_STACK_SIZE,
    MM_START_STACK,
    MM_START_BRK,
    MM_BRK,
    VMA_START,
    VMA_END,
    PID_LEVEL,
    PID_NUMBERS,
    PID_NAMESPACE_INODE,
    EVENT_PARENT,
    EVENT_ID,
    EVENT_ATTR,
    SAMPLE_PERIOD,
    KERNEL_FIELD_COUNT,
};

/* Indexes into the words of the kernel's struct pt_regs. */
struct register_layout {
    __u32 count;
    __u32 sp, goroutine;
    /* The CPU was in user mode if the status word, masked, has this value. */
    __u32 status, user_mask, user_value;
    __u32 signal_sp; /* bytes from a ucontext's uc_stack to the sp that it saved */
};

/* Constant once loaded, so the verifier leaves out what they rule out. */
struct copier_settings {
    __u32 fields[KERNEL_FIELD_COUNT];
    struct register_layout registers;
    __u32 pid_namespace; /* perch's inode, or 0 for the first namespace */
    __u64 interval;      /* from one sample of a busy thread to the next, in nanoseconds */
    __u32 wake_shift;    /* the reader is woken each time that 1 << this many bytes more wait */
    __u8 tracks_births, follows_threads, follows_processes, wall;
};

/* Memory that both sides write. */
struct copier_state {
    __u64 gap[COPY_PAGE / 8];            /* what stands in for a page that cannot be read */
    __u64 targets[THREAD_ID_LIMIT / 64]; /* a bit for each thread, by its id as perch sees it */
    __u64 births;                        /* of targets */
    __u64 wakes_at_birth; /* whether the reader wants to hear of the next one at once */
};

enum copied_kind { COPIED_SAMPLE, COPIED_WAKEUP, COPIED_BIRTH };

struct copied_header {
    __u32 kind, cpu, pid, tid;
    __u64 time;
};

enum stack_end {
    STACK_END_TOP,
    STACK_END_LIMIT,
    STACK_END_GAP,
};

struct copied_stack {
    __u64 start;  /* the first address; sp is less than a cache line above it */
    __u32 size;   /* of what was copied */
    __u32 offset; /* of the bytes in the record */
    __u32 end;    /* enum stack_end */
    __u32 gaps;   /* pages that could not be read */
};

/* The stacks' bytes follow. */
struct copied_sample {
    struct copied_header header;
    __u64 id, period;
    __u32 stride;     /* the number of samples that it stands for */
    __u32 whole_size; /* of the stack of a wait, if there was no time to copy it all; else 0 */
    __u8 in_user, is_idle, has_registers;
    __s16 kernel_chain_size, user_chain_size; /* in bytes; negative if there is none */
    struct copied_stack stack;
    struct copied_stack interrupted; /* by a handler that runs on a stack of its own */
    __u64 registers[COPIED_REGISTER_WORDS];
    __u64 kernel_chain[COPIED_CHAIN_LIMIT], user_chain[COPIED_CHAIN_LIMIT];
};

#endif
