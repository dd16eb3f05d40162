/* The memory that perch shares with its agent, the library that is preloaded into every profiled
 * process. A writer claims a run of blocks, fills it, and marks it ready. So nobody waits for a
 * writer that is stopped or killed, and the same few pages are used over and over. */
#ifndef PERCH_SAMPLER_SIGNAL_AREA_H
#define PERCH_SAMPLER_SIGNAL_AREA_H

#include "sampler/signal/preload.h"
#include "unwind/machine.h"

#include <stdatomic.h>

/* The area's path. The agent takes it out of the environment, with its own part of LD_PRELOAD. */
#define AREA_VARIABLE "PERCH_AGENT"

enum {
    AREA_BLOCK_SIZE = 8192,
    AREA_GROUP_BLOCKS = 64,
    AREA_GROUP_SIZE = AREA_GROUP_BLOCKS * AREA_BLOCK_SIZE, /* also the largest record */
    AREA_GROUP_LIMIT = 1024,
    AREA_HEADER_SIZE = 65536,
    AREA_PATH_SIZE = 48,
    AREA_NAME_SIZE = 16,
    AREA_PID_SLOTS = 4096,
};

enum area_state { AREA_PAUSED, AREA_SAMPLING, AREA_FINISHED };

/* Why some of a program went unsampled, beyond the reasons of enum preload_verdict. */
enum area_gap {
    GAP_OUT_OF_REACH = PRELOAD_VERDICT_COUNT,
    GAP_BLOCKED,
    GAP_OWN_TIMER,
    GAP_NO_TIMER,
    GAP_SANDBOX,
    GAP_COUNT,
};

enum record_kind {
    RECORD_SAMPLE,   /* the bytes are the stack */
    RECORD_PROGRAM,  /* after an exec; the bytes are lines of /proc/self/maps */
    RECORD_MAPPINGS, /* likewise, before some of them go */
    RECORD_UNLOADED, /* they have gone */
    RECORD_FORK,
    RECORD_THREAD_END, /* only of a thread that was sampled */
    RECORD_GAP,
};

struct record {
    uint32_t kind, blocks;
    uint32_t pid, tid;
    uint64_t time;
    uint32_t size; /* of the bytes that follow */
    uint32_t parent_pid, gap;
    char name[AREA_NAME_SIZE]; /* the thread's, or "" for as before; for a gap, the program's */
    /* A sample's. */
    int32_t cpu;
    uint32_t in_system, beyond;
    uint64_t periods, stack_start;
    struct registers registers;
};

struct area_group {
    _Atomic uint64_t claimed; /* a bit for each block */
    _Atomic uint64_t ready;   /* a bit for the first block of each complete record */
};

struct area {
    uint64_t period;
    uint32_t group_count;
    bool follows_children;
    bool timers_refused, reading_refused; /* by a seccomp filter, which might kill for a try */
    int recorder_pid;
    char agent_path[AREA_PATH_SIZE], area_path[AREA_PATH_SIZE];
    struct file_identity agent_file, loader, pid_namespace;

    _Atomic uint32_t state;
    _Atomic uint64_t lost_samples, lost_records;
    _Atomic uint64_t launched_at; /* when a program was last told to load the agent */
    _Atomic uint32_t launching;   /* how many of those have not done so yet */
    /* By pid: when code last began or ended being unmapped. */
    _Atomic uint64_t unmapped_at[AREA_PID_SLOTS];
    struct area_group groups[AREA_GROUP_LIMIT];
};

_Static_assert(sizeof(struct area) <= AREA_HEADER_SIZE, "the header outgrew its place");

static inline size_t area_size(size_t group_count) {
    return AREA_HEADER_SIZE + group_count * AREA_GROUP_SIZE;
}

static inline struct record *area_record(struct area *area, size_t block) {
    return (struct record *)((char *)area + AREA_HEADER_SIZE + block * AREA_BLOCK_SIZE);
}

/* The bits of `count` blocks (1 to 64) from `first` on, within one group. */
static inline uint64_t area_run(size_t first, size_t count) {
    return UINT64_MAX >> (AREA_GROUP_BLOCKS - count) << first % AREA_GROUP_BLOCKS;
}

#endif
