/* Keeps the copying of huge stacks to a small share of their thread's time. */
#ifndef PERCH_SAMPLER_BPF_KERNEL_PACE_H
#define PERCH_SAMPLER_BPF_KERNEL_PACE_H

#include "sampler/bpf/kernel/common.h"

enum {
    /* A copy may take this part of the time. Waking the recorder and refilling the caches cost
     * nearly as much again, and in a virtual machine the interrupts alone take up to 3%. */
    TIME_PARTS = 128,
    /* In nanoseconds. The least is well above what a copy takes, and spares the recorder. */
    LEAST_PAGE_COST = 512,
    FIRST_PAGE_COST = 1024,
    WAIT_BURST = 100 * 1000 * 1000,
    WHOLE_CREDIT = 1 << 24,
    PACE_COUNT = 1024,
};

/* Threads may share one, which makes their samples less even but biases nothing. */
struct pace {
    __u64 last_tick;
    __u64 paid_until; /* when the copies for waits will have been earned */
    __u32 credit;     /* the part of a sample that is due */
    __u32 page_cost;
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, PACE_COUNT);
    __type(key, __u32);
    __type(value, struct pace);
} paces SEC(".maps");

static __always_inline struct pace *current_pace(void) {
    __u32 index = (__u32)bpf_get_current_pid_tgid() % PACE_COUNT;
    return bpf_map_lookup_elem(&paces, &index);
}

/* The time that the thread must have to itself to earn a copy. */
static __always_inline __u64 price_of(const struct pace *pace, __u64 size) {
    __u64 page_cost = pace->page_cost ? LARGER(pace->page_cost, LEAST_PAGE_COST) : FIRST_PAGE_COST;
    return size / COPY_PAGE * page_cost * TIME_PARTS;
}

/* How many samples this one is to stand for, or 0 if it is to be left out. Each is taken with a
 * chance of one in that many, whatever the sizes around it, so shares stay true. */
VERIFIED_ALONE int pace_sample(__u64 size, __u64 now) {
    struct pace *pace = current_pace();
    if (!pace)
        return 1;
    if (!pace->last_tick)
        pace->credit = bpf_get_prandom_u32() % WHOLE_CREDIT;
    __u64 interval = SMALLER(now - pace->last_tick, settings.interval);
    __u64 stride = SMALLER(price_of(pace, size) / (interval + 1) + 1, WHOLE_CREDIT / 256);
    pace->last_tick = now;
    pace->credit += WHOLE_CREDIT / stride;
    if (pace->credit < WHOLE_CREDIT)
        return 0;
    pace->credit -= WHOLE_CREDIT;
    return stride;
}

/* For a sample that was due but found no room: the next one is due instead. */
static __always_inline void pace_give_back(__u32 stride) {
    struct pace *pace = current_pace();
    if (pace && stride > 1)
        pace->credit += WHOLE_CREDIT - WHOLE_CREDIT / stride;
}

/* Whether the whole stack of a wait may be copied. Waits are measured, so none is left out. */
VERIFIED_ALONE int pace_wait(__u64 size, __u64 now) {
    struct pace *pace = current_pace();
    if (!pace || pace->paid_until > now + WAIT_BURST)
        return false;
    pace->paid_until = LARGER(pace->paid_until, now) + price_of(pace, size);
    return true;
}

/* Pages that cannot be read cost several times as much as others. */
static __always_inline void pace_note_cost(__u64 size, __u64 time) {
    struct pace *pace = current_pace();
    __u64 page_cost = SMALLER(time / (size / COPY_PAGE), 8 * FIRST_PAGE_COST);
    if (pace)
        pace->page_cost =
            pace->page_cost ? (3 * (__u64)pace->page_cost + page_cost) / 4 : page_cost;
}

#endif
