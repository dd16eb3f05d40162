/* The maps of the BPF programs, and reading kernel memory. */
#ifndef PERCH_SAMPLER_BPF_KERNEL_COMMON_H
#define PERCH_SAMPLER_BPF_KERNEL_COMMON_H

#include "sampler/bpf/shared.h"

#include <linux/bpf.h>
#include <stdbool.h>

/* It needs the types of linux/bpf.h. */
#include <bpf/bpf_helpers.h>

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

/* The verifier follows a function that is not static once, and not once for each path to it. */
#define VERIFIED_ALONE __attribute__((noinline))

const volatile struct copier_settings settings = {0};

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct copier_state));
} state SEC(".maps");

static __always_inline struct copier_state *shared_state(void) {
    __u32 first = 0;
    return bpf_map_lookup_elem(&state, &first);
}

/* These give 0 for memory that cannot be read. */
static __always_inline __u64 kernel_word(__u64 address) {
    __u64 word;
    bpf_probe_read_kernel(&word, sizeof word, (const void *)address);
    return word;
}

static __always_inline __u32 kernel_int(__u64 address) {
    __u32 number;
    bpf_probe_read_kernel(&number, sizeof number, (const void *)address);
    return number;
}

static __always_inline __u64 field_word(__u64 object, enum kernel_field field) {
    return kernel_word(object + settings.fields[field]);
}

static __always_inline __u32 field_int(__u64 object, enum kernel_field field) {
    return kernel_int(object + settings.fields[field]);
}

/* A wake-up costs the profiled program an interrupt, so the reader gets one for many records. Call
 * this before the record of `size` bytes is reserved. */
static __always_inline __u64 wake_flag(__u64 size) {
    __u64 waiting = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
    return (waiting ^ (waiting + size + BPF_RINGBUF_HDR_SZ)) >> settings.wake_shift
               ? BPF_RB_FORCE_WAKEUP
               : BPF_RB_NO_WAKEUP;
}

/* With the ring's own header, every record fills whole cache lines, as aligned copies are faster.
 */
#define RECORD_SIZE(size) \
    ((((size) + BPF_RINGBUF_HDR_SZ + CACHE_LINE - 1) & -CACHE_LINE) - BPF_RINGBUF_HDR_SZ)

#endif
