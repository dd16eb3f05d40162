#include "recorder/waits.h"

#include "base/units.h"

#define LONG_WAIT (250 * MILLISECOND)

static struct catalog *catalog_of(const struct waits *waits) {
    return waits->stacks->catalog;
}

static void write_wait(struct waits *waits, struct thread *thread, struct profile_sample sample) {
    if (!sample.weight)
        return;
    sample.thread = thread_id(thread, catalog_of(waits));
    sample.cpu = thread->wait.cpu;
    sample.observations = 1;
    writer_add_sample(catalog_of(waits)->writer, &sample);
}

static uint32_t no_stack(const struct waits *waits) {
    return writer_stack_root(catalog_of(waits)->writer, TRUNCATION_NO_STACK);
}

static bool has_current_stack(struct waits *waits, struct thread *thread) {
    struct wait *wait = &thread->wait;
    uint32_t segment = catalog_of(waits)->segment;
    if (wait->has_stack && wait->segment != segment && wait->measured && wait->saved) {
        wait->stack = stacks_resolve(waits->stacks, thread, wait->saved);
        wait->segment = segment;
    }
    return wait->has_stack && wait->segment == segment;
}

static void charge(struct waits *waits, struct thread *thread, uint64_t time) {
    struct wait *wait = &thread->wait;
    if (!wait->active || time <= wait->charged_until)
        return;
    bool has_stack = has_current_stack(waits, thread);
    struct profile_sample sample = {
        .stack = has_stack ? wait->stack : 0,
        .state = wait->state,
        .mode = wait->state == STATE_WAITING ? MODE_SYSTEM : wait->mode,
        .time = wait->charged_until,
        .weight = time - wait->charged_until,
        .exact = wait->measured || !has_stack,
    };
    wait->charged_until = time;
    if (wait->state == STATE_WAITING && time - wait->began < waits->look_interval * 5 / 4) {
        wait->owed += sample.weight;
        if (!has_stack)
            return;
        /* A catch stands for one look's time. Waits too brief to be caught stay owed, and end up
         * without a stack rather than under their neighbour's. */
        sample.weight = MIN_OF(wait->owed, MAX_OF(sample.weight, wait->look_weight));
        sample.exact = false;
        wait->owed -= sample.weight;
    }
    if (!has_stack)
        sample.stack = no_stack(waits);
    write_wait(waits, thread, sample);
}

static void finish(struct wait *wait) {
    /* A thread that was preempted goes on from the same place. */
    wait->has_stack &= wait->active && wait->state == STATE_RUNNABLE;
    wait->active = wait->measured = false;
}

/* A thread is preempted at a moment as arbitrary as a timer's, so where no stack was taken at the
 * switch, its last sample is a fair estimate. For a wait it is not. */
static void begin(struct wait *wait, enum thread_state state, uint64_t time, int32_t cpu) {
    wait->has_stack &= wait->measured || state == STATE_RUNNABLE;
    wait->active = true;
    wait->state = state;
    wait->cpu = cpu;
    wait->began = wait->charged_until = time;
}

void waits_switch(struct waits *waits, const struct raw_event *event) {
    struct thread *thread = tasks_thread(waits->tasks, event);
    struct wait *wait = &thread->wait;
    wait->last_switch = event->time;
    if (event->state == STATE_RUNNING && wait->active) {
        charge(waits, thread, event->time);
        finish(wait);
    } else if (event->state != STATE_RUNNING && !thread->ended &&
               !(wait->active && wait->state == event->state)) {
        charge(waits, thread, event->time);
        begin(wait, event->state, event->time, event->cpu);
    }
}

void waits_wakeup(struct waits *waits, const struct raw_event *event) {
    struct thread *thread = map_get_pointer(&waits->tasks->threads, event->tid);
    if (!thread || !thread->wait.active || thread->wait.state != STATE_WAITING)
        return;
    charge(waits, thread, event->time);
    begin(&thread->wait, STATE_RUNNABLE, event->time, thread->wait.cpu);
}

static void save(struct waits *waits, struct wait *wait, const struct raw_event *event) {
    struct raw_event trimmed = *event;
    if (!event->sample.interrupted_stack.size)
        trimmed.sample.stack.size = stacks_bytes_used(waits->stacks);
    wait->saved = xreallocarray(wait->saved, 1, raw_event_size(&trimmed));
    raw_event_copy(wait->saved, &trimmed);
}

/* A stack that was read from outside is good only if the thread stood still all the while. */
static bool accept_polled(struct wait *wait, uint64_t read_since) {
    if (wait->last_switch >= read_since)
        return false;
    if (!wait->active)
        begin(wait, STATE_WAITING, read_since, NO_CPU);
    return wait->state == STATE_WAITING && !wait->measured;
}

static bool accept_stack(struct wait *wait, const struct raw_sample *sample) {
    if (sample->completes)
        return wait->active && wait->measured && wait->stack_time == sample->completes;
    if (sample->read_since)
        return accept_polled(wait, sample->read_since);
    finish(wait); /* it is on the CPU, so if a wait is open, its end was lost */
    return true;
}

void waits_stack(struct waits *waits, const struct raw_event *event) {
    struct thread *thread = tasks_thread(waits->tasks, event);
    struct wait *wait = &thread->wait;
    if (thread->ended || !accept_stack(wait, &event->sample))
        return;
    wait->stack_time = event->time;
    wait->stack = stacks_resolve(waits->stacks, thread, event);
    wait->segment = catalog_of(waits)->segment;
    wait->mode = event->sample.mode;
    wait->look_weight = event->sample.weight;
    wait->has_stack = wait->measured = true;
    if (waits->keeps_stacks)
        save(waits, wait, event);
}

void waits_saw_running(struct waits *waits, struct thread *thread,
                       const struct profile_sample *sample) {
    struct wait *wait = &thread->wait;
    if (sample->event != 0 || sample->state != STATE_RUNNING)
        return;
    finish(wait);
    wait->has_stack = true;
    wait->stack = sample->stack;
    wait->segment = catalog_of(waits)->segment;
    wait->mode = sample->mode;
}

static void write_owed(struct waits *waits, struct thread *thread, uint64_t time) {
    struct wait *wait = &thread->wait;
    if (wait->owed)
        write_wait(waits, thread,
                   (struct profile_sample){.stack = no_stack(waits),
                                           .state = STATE_WAITING,
                                           .mode = MODE_SYSTEM,
                                           .time = time - wait->owed,
                                           .weight = wait->owed});
    wait->owed = 0;
}

void waits_end_thread(struct waits *waits, struct thread *thread, uint64_t time) {
    charge(waits, thread, time);
    finish(&thread->wait);
    write_owed(waits, thread, time);
}

void waits_charge(struct waits *waits, uint64_t time, enum wait_cut cut) {
    map_each (entry, &waits->tasks->threads) {
        struct thread *thread = map_entry_pointer(entry);
        if (cut == WAITS_END)
            waits_end_thread(waits, thread, time);
        else if (cut == WAITS_ALL || thread->wait.began + LONG_WAIT <= time)
            charge(waits, thread, time);
        if (cut == WAITS_ALL)
            write_owed(waits, thread, time);
    }
}
