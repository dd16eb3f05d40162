/* Which threads are the target's, and their ids as perch sees them. */
#ifndef PERCH_SAMPLER_BPF_KERNEL_TARGETS_H
#define PERCH_SAMPLER_BPF_KERNEL_TARGETS_H

#include "sampler/bpf/kernel/common.h"

enum { PID_LEVEL_LIMIT = 32 };

/* The kernel's struct upid. */
struct numbering {
    __u32 number;
    __u64 space;
};

/* 0 for a task outside perch's PID namespace. */
VERIFIED_ALONE int id_in_namespace(__u64 task) {
    __u64 pid = field_word(task, TASK_THREAD_PID);
    __u32 deepest = field_int(pid, PID_LEVEL);
    for (__u32 level = 1; level <= PID_LEVEL_LIMIT && level <= deepest; level++) {
        struct numbering id;
        bpf_probe_read_kernel(
            &id, sizeof id, (const void *)(pid + settings.fields[PID_NUMBERS] + level * sizeof id));
        if (field_int(id.space, PID_NAMESPACE_INODE) == settings.pid_namespace)
            return id.number;
    }
    return 0;
}

static __always_inline __u32 thread_id(__u64 task) {
    return settings.pid_namespace ? id_in_namespace(task) : field_int(task, TASK_PID);
}

static __always_inline __u32 process_id(__u64 task) {
    return settings.pid_namespace ? id_in_namespace(field_word(task, TASK_GROUP_LEADER))
                                  : field_int(task, TASK_TGID);
}

static __always_inline __u64 *target_word(struct copier_state *shared, __u32 tid) {
    return &shared->targets[tid % THREAD_ID_LIMIT / 64];
}

static __always_inline bool is_target(struct copier_state *shared, __u32 tid) {
    return *target_word(shared, tid) >> tid % 64 & 1;
}

static __always_inline void set_target(struct copier_state *shared, __u32 tid, bool on) {
    if (!tid || is_target(shared, tid) == on)
        return;
    if (on)
        __sync_fetch_and_or(target_word(shared, tid), 1ULL << tid % 64);
    else
        __sync_fetch_and_and(target_word(shared, tid), ~(1ULL << tid % 64));
}

#endif
