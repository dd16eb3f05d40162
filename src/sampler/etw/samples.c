#include "sampler/etw/samples.h"

static enum cpu_mode mode_of(const struct etw_thread *thread, const struct etw_sample *sample) {
    if (!etw_is_kernel_address(sample->pc))
        return MODE_USER;
    return sample->in_interrupt ? MODE_INTERRUPT : thread->pid ? MODE_SYSTEM : MODE_IDLE;
}

/* What comes before the sampled address is the timer's interrupt. */
static struct address_chain kernel_chain_of(const struct etw_sample *sample) {
    const u64_vec *frames = &sample->kernel_frames;
    vec_each (frame, frames)
        if (*frame == sample->pc)
            return (struct address_chain){frame, frames->count - (size_t)(frame - frames->items)};
    return frames->count ? (struct address_chain){frames->items, frames->count}
                         : (struct address_chain){&sample->pc, 1};
}

static void emit(const struct etw_thread *thread, const struct etw_sample *sample,
                 struct address_chain user_chain, struct raw_sink *sink) {
    struct raw_sample raw = {.state = STATE_RUNNING,
                             .mode = mode_of(thread, sample),
                             .weight = sample->weight,
                             .user_chain = user_chain};
    if (raw.mode != MODE_USER)
        raw.kernel_chain = kernel_chain_of(sample);
    else if (!user_chain.count)
        raw.user_chain = (struct address_chain){&sample->pc, 1};
    /* Registers without a stack tell the recorder that a half is missing. */
    if (thread->has_user_side && !raw.user_chain.count)
        raw.registers.arch = ARCH_X86_64;
    raw_emit(sink, &(struct raw_event){RAW_SAMPLE, thread->pid, thread->tid, sample->cpu,
                                       sample->time, .sample = raw});
}

static void emit_first(struct etw_thread *thread, size_t count, struct address_chain user_chain,
                       struct raw_sink *sink) {
    for (size_t i = 0; i < count; i++) {
        emit(thread, &thread->waiting.items[i], user_chain, sink);
        vec_free(&thread->waiting.items[i].kernel_frames);
    }
    vec_remove(&thread->waiting, 0, count);
}

void etw_thread_give_up(struct etw_thread *thread, uint64_t time, struct raw_sink *sink) {
    size_t count = 0;
    while (count < thread->waiting.count && thread->waiting.items[count].time < time)
        count++;
    emit_first(thread, count, (struct address_chain){0}, sink);
}

/* Only samples of one stay in the kernel share a user half. After user code has run, a half that is
 * still missing is lost, and the next would be another's. */
void etw_thread_add_sample(struct etw_thread *thread, struct etw_sample sample,
                           struct raw_sink *sink) {
    if (thread->waiting.count &&
        !(etw_is_kernel_address(sample.pc) && etw_is_kernel_address(vec_last(&thread->waiting).pc)))
        etw_thread_give_up(thread, UINT64_MAX, sink);
    vec_push(&thread->waiting, sample);
}

/* The idle threads of all CPUs share one id, so the last sample need not be the one. */
static struct etw_sample *sample_at(struct etw_thread *thread, uint64_t ticks) {
    for (size_t i = thread->waiting.count; i-- > 0 && thread->waiting.items[i].ticks >= ticks;)
        if (thread->waiting.items[i].ticks == ticks)
            return &thread->waiting.items[i];
    return NULL;
}

/* A half whose own sample was given up still serves those that followed in the kernel. */
static bool is_owed(const struct etw_thread *thread, const struct etw_sample *own, uint64_t ticks) {
    const struct etw_sample *first = thread->waiting.items;
    return own ||
           (thread->waiting.count && ticks < first->ticks && etw_is_kernel_address(first->pc));
}

void etw_thread_add_stack(struct etw_thread *thread, const struct etw_event *stack,
                          struct raw_sink *sink) {
    struct etw_sample *sample = sample_at(thread, stack->sample_ticks);
    u64_vec user_frames = {0};
    for (struct cursor frames = stack->frames; frames.left;) {
        uint64_t address = cursor_u64(&frames);
        if (!etw_is_kernel_address(address))
            vec_push(&user_frames, address);
        else if (sample)
            vec_push(&sample->kernel_frames, address);
    }
    if (user_frames.count && is_owed(thread, sample, stack->sample_ticks))
        emit_first(thread, thread->waiting.count,
                   (struct address_chain){user_frames.items, user_frames.count}, sink);
    vec_free(&user_frames);
}
