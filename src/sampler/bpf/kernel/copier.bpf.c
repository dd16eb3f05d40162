/* The BPF programs. `sample` runs in place of the kernel's own sampling, and copies the part of the
 * stack that is in use. It sees only what perch's perf events see, but for CPU-wide clocks, where
 * it turns away all other tasks before it reads anything of theirs. */
#include "sampler/bpf/kernel/extent.h"
#include "sampler/bpf/kernel/pace.h"
#include "sampler/bpf/kernel/targets.h"

#include <linux/perf_event.h>
#include <linux/sched.h>

/* The kernel lends its functions for reading memory only to programs that say this. */
char licence[] SEC("license") = "Dual MIT/GPL";

enum { DONE, LOST }; /* of a lost sample, the kernel writes a bare record or keeps count */

enum {
    KERNEL_THREAD = 0x00200000, /* PF_KTHREAD */
    BLOCK = 16 << 10,
    CUT_WAIT_STACK = 64 << 10,
    STACK_OFFSET = RECORD_SIZE(sizeof(struct copied_sample)),
};

/* What a perf event's program is really handed: the kernel's struct bpf_perf_event_data_kern. */
struct overflow {
    __u64 registers, data, event;
};

/* The verifier knows the same by this name. Its layout differs by architecture, and is not used. */
struct bpf_perf_event_data {
    __u64 unused;
};

struct plan {
    __u64 event, data, registers, time;
    struct extent stack, interrupted;
    __u32 stride, whole_size;
    bool in_user, wants_user_chain;
};

struct copying {
    struct bpf_dynptr record;
    struct copied_stack *stack;
    struct copier_state *shared;
    __u32 gap_limit;
};

static long copy_page(__u32 index, struct copying *copying) {
    struct copied_stack *stack = copying->stack;
    __u64 page = (stack->start & -(__u64)COPY_PAGE) + (__u64)index * COPY_PAGE;
    __u64 done = index ? page - stack->start : 0;
    __u64 size = SMALLER(page + COPY_PAGE - stack->start, stack->size) - done;
    void *place = bpf_dynptr_data(&copying->record, stack->offset + done, COPY_PAGE);
    barrier_var(size);
    if (!place || size > COPY_PAGE)
        return 1;
    if (bpf_probe_read_user(place, size, (const void *)(stack->start + done)) == 0)
        return 0;
    if (++stack->gaps == copying->gap_limit) {
        stack->size = done;
        stack->end = STACK_END_GAP;
        return 1;
    }
    /* Zeros would read as the end of the stack, and the page may only be swapped out. */
    bpf_probe_read_kernel(place, size, copying->shared->gap);
    return 0;
}

static __always_inline __u32 room_for(const struct extent *extent) {
    return extent->size ? (extent->sp % CACHE_LINE + extent->size + CACHE_LINE - 1) & -CACHE_LINE
                        : 0;
}

/* The verifier wants to be shown room of a fixed size, even for fewer bytes. */
static __always_inline __u32 spare_room_for(__u32 size) {
    return size > COPY_PAGE && size <= 4 * BLOCK ? -size % BLOCK + COPY_PAGE : COPY_PAGE;
}

#define COPY_IF_WITHIN(limit)                                                       \
    if (size <= (limit)) {                                                          \
        void *place = bpf_dynptr_data(&copying->record, STACK_OFFSET, limit);       \
        return place && bpf_probe_read_user(place, size, (const void *)start) == 0; \
    }

/* One long copy is a fifth faster than one for each page, but fails at any gap. */
static __always_inline bool copy_at_once(struct copying *copying, __u64 start, __u64 size) {
    barrier_var(size);
    COPY_IF_WITHIN(COPY_PAGE)
    COPY_IF_WITHIN(BLOCK)
    COPY_IF_WITHIN(2 * BLOCK)
    COPY_IF_WITHIN(3 * BLOCK)
    COPY_IF_WITHIN(4 * BLOCK)
    return false;
}

static __always_inline void copy_stack(struct copying *copying, struct copied_stack *stack,
                                       const struct extent *extent, __u32 offset, bool is_first) {
    __u64 start = extent->sp & -(__u64)CACHE_LINE;
    __u32 size = room_for(extent);
    *stack = (struct copied_stack){start, size, offset, extent->end};
    copying->stack = stack;
    copying->gap_limit = extent->gap_limit;
    if (size && !(is_first && copy_at_once(copying, start, size)))
        bpf_loop((start % COPY_PAGE + size + COPY_PAGE - 1) / COPY_PAGE, copy_page, copying, 0);
}

static __always_inline void fill_header(struct copied_header *header, enum copied_kind kind,
                                        __u64 task, __u64 time) {
    *header = (struct copied_header){kind, bpf_get_smp_processor_id(), process_id(task),
                                     thread_id(task), time};
}

static __always_inline void describe(struct bpf_perf_event_data *context, const struct plan *plan,
                                     struct copied_sample *sample) {
    __u64 parent = field_word(plan->event, EVENT_PARENT);
    fill_header(&sample->header, COPIED_SAMPLE, bpf_get_current_task(), plan->time);
    sample->id = field_word(parent ? parent : plan->event, EVENT_ID);
    sample->period = field_word(plan->data, SAMPLE_PERIOD);
    sample->stride = plan->stride;
    sample->whole_size = plan->whole_size;
    sample->in_user = plan->in_user;
    sample->is_idle = !bpf_get_current_pid_tgid();
    sample->has_registers = plan->registers != 0;
    sample->kernel_chain_size = sample->user_chain_size = 0;
    if (!plan->in_user)
        sample->kernel_chain_size =
            bpf_get_stack(context, sample->kernel_chain, sizeof sample->kernel_chain, 0);
    if (!plan->registers)
        return;
    bpf_probe_read_kernel(sample->registers, settings.registers.count * 8,
                          (const void *)plan->registers);
    if (plan->wants_user_chain)
        sample->user_chain_size =
            bpf_get_stack(context, sample->user_chain, sizeof sample->user_chain, BPF_F_USER_STACK);
}

VERIFIED_ALONE int write_sample(struct bpf_perf_event_data *context, const struct plan *plan) {
    struct copying copying = {.shared = shared_state()};
    if (!plan || !copying.shared)
        return false;
    __u32 second = STACK_OFFSET + room_for(&plan->stack);
    __u32 size = second + room_for(&plan->interrupted) + spare_room_for(room_for(&plan->stack));
    __u64 wake = wake_flag(size);
    bpf_ringbuf_reserve_dynptr(&ring, size, 0, &copying.record);
    struct copied_sample *sample = bpf_dynptr_data(&copying.record, 0, sizeof *sample);
    if (!sample) {
        bpf_ringbuf_discard_dynptr(&copying.record, 0);
        return false;
    }
    describe(context, plan, sample);
    copy_stack(&copying, &sample->stack, &plan->stack, STACK_OFFSET, true);
    copy_stack(&copying, &sample->interrupted, &plan->interrupted, second, false);
    bpf_ringbuf_submit_dynptr(&copying.record, wake);
    return true;
}

static __always_inline __u64 register_at(__u64 registers, __u32 index) {
    return kernel_word(registers + index * 8ULL);
}

/* The address of the registers of user code, or 0 if the task has none that perch may see. */
static __always_inline __u64 user_registers(__u64 task, __u64 interrupted, bool in_user) {
    if (settings.pid_namespace && !thread_id(task))
        return 0;
    if (in_user)
        return interrupted;
    if (!field_word(task, TASK_MM) || field_int(task, TASK_FLAGS) & KERNEL_THREAD)
        return 0;
    /* A copy by way of memory makes it a plain number to the verifier. */
    long saved = bpf_task_pt_regs(bpf_get_current_task_btf());
    return kernel_word((__u64)&saved);
}

VERIFIED_ALONE int plan_stacks(struct plan *plan) {
    if (!plan)
        return 0;
    __u64 status = register_at(plan->registers, settings.registers.status);
    plan->in_user = (status & settings.registers.user_mask) == settings.registers.user_value;
    plan->registers = user_registers(bpf_get_current_task(), plan->registers, plan->in_user);
    if (!plan->registers)
        return 0;
    plan->stack.sp = register_at(plan->registers, settings.registers.sp);
    plan->stack.goroutine = register_at(plan->registers, settings.registers.goroutine);
    struct span signal_stack = current_signal_stack();
    /* Only Go's stacks are helped by the chain, and Go gives each thread a signal stack. */
    plan->wants_user_chain = signal_stack.high != signal_stack.low;
    if (!plan->stack.sp)
        plan->registers = 0; /* a worker that the kernel runs for the process */
    else if (plan->stack.sp < signal_stack.low || plan->stack.sp >= signal_stack.high)
        measure_stack(&plan->stack);
    else if ((plan->interrupted.sp = measure_signal_stack(&plan->stack, signal_stack)))
        measure_stack(&plan->interrupted);
    if (plan->stack.size + plan->interrupted.size > COPIED_STACK_LIMIT)
        set_size(&plan->interrupted, COPIED_STACK_LIMIT, COPIED_STACK_LIMIT - plan->stack.size);
    return 0;
}

static __always_inline bool is_wait(__u64 event) {
    __u64 attr = event + settings.fields[EVENT_ATTR];
    return settings.wall && kernel_int(attr) == PERF_TYPE_SOFTWARE &&
           kernel_word(attr + offsetof(struct perf_event_attr, config)) ==
               PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static __always_inline int write_huge_sample(struct bpf_perf_event_data *context, struct plan *plan,
                                             __u64 size) {
    if (!is_wait(plan->event)) {
        plan->stride = pace_sample(size, plan->time);
    } else if (!pace_wait(size, plan->time)) {
        plan->whole_size = plan->stack.size;
        set_size(&plan->stack, COPIED_STACK_LIMIT, SMALLER(plan->stack.size, CUT_WAIT_STACK));
        plan->interrupted.size = 0;
        return write_sample(context, plan) ? DONE : LOST;
    }
    if (!plan->stride)
        return DONE;
    if (!write_sample(context, plan)) {
        pace_give_back(plan->stride);
        return LOST;
    }
    pace_note_cost(size, bpf_ktime_get_ns() - plan->time);
    return DONE;
}

static __always_inline bool admits_current(struct bpf_perf_event_data *context) {
    bool any_task = bpf_get_attach_cookie(context) == CPU_CLOCK_COOKIE;
    if (!any_task && !settings.wall)
        return true;
    struct copier_state *shared = shared_state();
    __u32 tid = thread_id(bpf_get_current_task());
    if (shared && !any_task)
        set_target(shared, tid, true); /* for `wakeup` */
    return !any_task || (shared && is_target(shared, tid));
}

SEC("perf_event")
int sample(struct bpf_perf_event_data *context) {
    if (!admits_current(context))
        return DONE;
    struct overflow overflow;
    bpf_probe_read_kernel(&overflow, sizeof overflow, context);
    struct plan plan = {overflow.event, overflow.data, overflow.registers, bpf_ktime_get_ns(),
                        .stride = 1};
    plan_stacks(&plan);
    __u64 size = plan.stack.size + plan.interrupted.size;
    if (size > SMALL_STACK + ENTRY_FRAME)
        return write_huge_sample(context, &plan, size);
    return write_sample(context, &plan) ? DONE : LOST;
}

static __always_inline void write_header(enum copied_kind kind, __u64 task, __u64 wake) {
    struct copied_header *header = bpf_ringbuf_reserve(&ring, RECORD_SIZE(sizeof *header), 0);
    if (!header)
        return;
    fill_header(header, kind, task, bpf_ktime_get_ns());
    bpf_ringbuf_submit(header, wake);
}

/* Every new task passes here, so an id that is used again never keeps its last owner's bit. */
SEC("raw_tp/task_newtask")
int birth(struct bpf_raw_tracepoint_args *context) {
    struct copier_state *shared = shared_state();
    if (!shared)
        return 0;
    __u64 child = context->args[0];
    bool follows =
        context->args[1] & CLONE_THREAD ? settings.follows_threads : settings.follows_processes;
    bool is_heir = follows && is_target(shared, thread_id(bpf_get_current_task()));
    set_target(shared, thread_id(child), is_heir);
    if (!is_heir)
        return 0;
    __sync_fetch_and_add(&shared->births, 1);
    if (shared->wakes_at_birth)
        write_header(COPIED_BIRTH, child, BPF_RB_FORCE_WAKEUP);
    return 0;
}

SEC("raw_tp/sched_wakeup")
int wakeup(struct bpf_raw_tracepoint_args *context) {
    struct copier_state *shared = shared_state();
    __u64 task = context->args[0];
    if (shared && is_target(shared, thread_id(task)))
        write_header(COPIED_WAKEUP, task, wake_flag(RECORD_SIZE(sizeof(struct copied_header))));
    return 0;
}
