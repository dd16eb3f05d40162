#include "sampler/watch/wait_watch.h"

#include "sampler/blocked_thread.h"

static void emit_as(struct census *census, struct raw_event event, enum thread_state state,
                    uint64_t weight) {
    event.kind = RAW_SAMPLE;
    event.sample.state = state;
    event.sample.weight = weight;
    if (weight)
        raw_emit(census->sink, &event);
}

static void pay_runnable(struct census *census, struct thread_waits *waits,
                         const struct raw_event *event) {
    if (waits->runnable < census->interval / 2)
        return;
    emit_as(census, *event, STATE_RUNNABLE, waits->runnable);
    waits->runnable = 0;
}

void wait_watch_emit_sample(struct census *census, const struct raw_event *sample) {
    struct watched_thread *thread = map_get_pointer(&census->threads, sample->tid);
    raw_emit(census->sink, sample);
    if (thread)
        pay_runnable(census, &thread->waits, sample);
}

static void emit_switch(struct census *census, const struct watched_thread *thread,
                        enum thread_state state, uint64_t time) {
    raw_emit(census->sink,
             &(struct raw_event){RAW_SWITCH, (uint32_t)thread->files.pid,
                                 (uint32_t)thread->files.tid, NO_CPU, time, .state = state});
}

/* A stack counts only if the thread had no turn while it was read. */
static enum blocked_outcome read_stack(struct census *census, struct watched_thread *thread,
                                       struct raw_event *event) {
    census_tell_code(census, thread);
    struct task_times after;
    enum blocked_outcome outcome =
        blocked_thread_read(thread->files.pid, thread->files.tid, &census->stack, event);
    if (outcome == BLOCKED_DENIED && !census->told_denied)
        raw_emit_note(census->sink,
                      "some waits have no stack, as perch may not read their process");
    census->told_denied |= outcome == BLOCKED_DENIED;
    bool stood_still =
        task_read_times(&thread->files, &after) && after.turns == thread->times.turns;
    return stood_still ? outcome : BLOCKED_NOT_NOW;
}

static void take_wait(struct census *census, struct watched_thread *thread, bool is_long,
                      uint64_t now) {
    struct thread_waits *waits = &thread->waits;
    struct raw_event event = {RAW_WAIT_STACK,
                              (uint32_t)thread->files.pid,
                              (uint32_t)thread->files.tid,
                              NO_CPU,
                              now,
                              .sample.mode = MODE_SYSTEM};
    enum blocked_outcome outcome = read_stack(census, thread, &event);
    if (outcome == BLOCKED_NOT_NOW)
        return;
    emit_as(census, event, STATE_WAITING, (uint64_t)MAX_OF(waits->waiting, 0));
    waits->waiting = MIN_OF(waits->waiting, 0);
    pay_runnable(census, waits, &event);
    waits->open = is_long;
    waits->counted_until = event.time;
    if (is_long && outcome == BLOCKED_READ)
        raw_emit(census->sink, &event);
    else if (is_long)
        emit_switch(census, thread, STATE_WAITING, event.time);
}

/* It is put as early as can be, so that it comes before the thread's next sample. */
static void end_wait(struct census *census, struct watched_thread *thread, uint64_t awake,
                     uint64_t now) {
    struct thread_waits *waits = &thread->waits;
    uint64_t at_most = MIN_OF(awake + census->interval, now - waits->counted_until);
    waits->counted_until = now - at_most;
    waits->open = false;
    emit_switch(census, thread, STATE_RUNNING, waits->counted_until);
}

void wait_watch(struct census *census, struct watched_thread *thread, struct task_times spent,
                uint64_t now) {
    struct thread_waits *waits = &thread->waits;
    uint64_t awake = spent.running + spent.runnable;
    bool stirred = spent.turns || thread->status.state == 'R';
    if (thread->fresh || !waits->counted_until)
        *waits = (struct thread_waits){now - awake};
    if (waits->open && !stirred)
        return;
    if (waits->open)
        end_wait(census, thread, awake, now);
    waits->waiting += (int64_t)(now - waits->counted_until - awake);
    waits->runnable += spent.runnable;
    waits->counted_until = now;
    if (thread->status.state != 'R')
        take_wait(census, thread, !stirred, now);
}
