#include "sampler/perf/perf_sampler.h"

#include "os/clock.h"
#include "sampler/perf/state.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define LOSS_READ_INTERVAL (400 * MILLISECOND)
#define LAST_SWITCH_REPEAT (100 * MILLISECOND)

static struct perf_sampler *self_of(struct sampler *sampler) {
    return CONTAINER_OF(sampler, struct perf_sampler, sampler);
}

/* The profile's event that a channel's samples and losses belong to. */
static uint32_t event_of(const struct perf_sampler *self, const struct channel *channel) {
    return channel->role == CHANNEL_SAMPLES ? (uint32_t)(channel - self->channels.items) : 0;
}

static void forget_retired(struct perf_sampler *self) {
    vec_each (id, &self->retired_ids)
        map_remove(&self->channel_by_id, *id);
    self->retired_ids.count = 0;
}

static bool keep_sample(struct perf_sampler *self, struct channel *channel, uint64_t id,
                        struct raw_event *event) {
    /* A task that was being forked as the channel was switched off has it on all the same. */
    bool rested = channel->rested_from && event->time > channel->rested_from &&
                  event->time < channel->rested_until;
    if (rested || duplicates_drop(self, event, channel, id)) {
        channel->duplicate_weight += event->sample.weight;
        return false;
    }
    channel->kept_weight += event->sample.weight;
    event->sample.event = event_of(self, channel);
    if (channel->role == CHANNEL_WAIT_STACKS)
        event->kind = RAW_WAIT_STACK;
    return event->kind == RAW_SAMPLE || event->pid != 0;
}

bool emit_sample(struct perf_sampler *self, struct channel *channel, uint64_t id,
                 struct raw_event *event) {
    bool kept = keep_sample(self, channel, id, event);
    if (kept)
        raw_emit(self->sink, event);
    return kept;
}

/* With BPF, the kernel writes a sample only if the program found no room for it, or if the event
 * has no program: it was inherited just before it got one, and then the thread has a second. */
static void count_bare_sample(struct perf_sampler *self, struct channel *channel, uint64_t id,
                              const struct raw_event *event) {
    if (duplicates_has_other(self, event, channel, id))
        channel->duplicate_weight += event->sample.weight;
    else
        raw_emit_tally(self->sink, event_of(self, channel), TALLY_LOST, 1);
}

static bool keep_tally(struct perf_sampler *self, const struct channel *channel,
                       struct raw_event *event) {
    event->tally.event = event_of(self, channel);
    if (event->tally.kind != TALLY_LOST)
        return true;
    if (!channel_takes_stacks(channel)) {
        event->tally.kind = TALLY_LOST_RECORDS;
        raw_emit(self->sink, &(struct raw_event){.kind = RAW_RESCAN, .time = event->time});
    }
    /* The record speaks for the whole ring; the events' own counts tell them apart. */
    self->loss_pending = self->counts_loss;
    self->overflowed = true;
    return !self->counts_loss;
}

/* The fork of a process is told even where only threads inherit. */
static bool would_inherit(const struct channel *channel, const struct raw_event *fork) {
    return channel->attr.inherit &&
           (!channel->attr.inherit_thread || fork->pid == fork->parent.pid);
}

static bool keep_event(struct perf_sampler *self, struct channel *channel, uint64_t id,
                       struct raw_event *event) {
    switch (event->kind) {
    case RAW_SAMPLE:
        if (self->hooks)
            count_bare_sample(self, channel, id, event);
        return !self->hooks && keep_sample(self, channel, id, event);
    case RAW_TALLY:
        return keep_tally(self, channel, event);
    case RAW_SWITCH:
        if (self->sampler.wait_interval && self->enabled)
            waits_note_switch(self, event);
        return event->pid != 0;
    case RAW_FORK:
        duplicates_vacate(self, event);
        if (self->attaching)
            vec_push(&self->births, (struct birth){event->tid, event->parent.tid, event->time});
        if (self->has_probes && would_inherit(channel, event))
            vec_push(&self->new_tasks, (struct task_id){(int)event->pid, (int)event->tid});
        return true;
    case RAW_EXEC:
    case RAW_EXIT:
        duplicates_vacate(self, event);
        if (self->has_probes && event->kind == RAW_EXIT)
            vec_push(&self->ended_tids, event->tid);
        return true;
    default:
        return true;
    }
}

struct channel *channel_with_id(const struct perf_sampler *self, uint64_t id) {
    uint64_t number = map_get(&self->channel_by_id, id);
    return number ? &self->channels.items[number - 1] : NULL;
}

static void take_record(void *context, const struct perf_record *record) {
    struct perf_sampler *self = context;
    uint64_t id = perf_record_id(&self->channels.items[0].attr, record);
    struct channel *channel = channel_with_id(self, id);
    struct raw_event event;
    if (!channel || !perf_record_decode(&channel->attr, ARCH_HOST, record, &event))
        return;
    self->last_record_time = event.time;
    if (keep_event(self, channel, id, &event))
        raw_emit(self->sink, &event);
}

/* The kernel tells of a loss only before its next record, which may never come. */
void drain_task_rings(struct perf_sampler *self) {
    vec_each (rings, &self->rings) {
        bool was_full = ring_is_full(&rings->tasks, RING_USUAL_RECORD);
        ring_drain(&rings->tasks, self->spare_record, take_record, self);
        if (was_full)
            raw_emit(self->sink,
                     &(struct raw_event){.kind = RAW_RESCAN, .time = self->last_record_time});
    }
}

static struct channel_reading read_channel(const struct perf_sampler *self, size_t channel) {
    struct channel_reading sum = self->channels.items[channel].retired;
    vec_each (counter, &self->counters)
        if (counter->channel == channel)
            counter_add_reading(counter, &sum);
    return sum;
}

/* A clock on whole CPUs counts other tasks too, but misses nothing of the target's. */
static uint64_t total_of(const struct channel *channel, uint64_t count) {
    if (channel->role == CHANNEL_CPU_CLOCK)
        return channel->kept_weight;
    return channel->role == CHANNEL_SAMPLES ? count - MIN_OF(count, channel->duplicate_weight) : 0;
}

static void tell_counts(struct perf_sampler *self, bool final) {
    for (size_t i = 0; i < self->channels.count; i++) {
        struct channel *channel = &self->channels.items[i];
        struct channel_reading reading = read_channel(self, i);
        uint32_t event = event_of(self, channel);
        enum tally loss = channel_takes_stacks(channel) ? TALLY_LOST : TALLY_LOST_RECORDS;
        /* Newer kernels also count here the periods that a late timer skipped. No sample was taken
         * for those and no ring would help, so they are left to show as unseen time. */
        if (self->overflowed || !channel->event->counts_time)
            raw_emit_tally(self->sink, event, loss, reading.lost - channel->lost_told);
        channel->lost_told = reading.lost;
        /* A clock counts user time even where that was left out on purpose. */
        if (final && !channel->attr.exclude_user)
            raw_emit_tally(self->sink, event, TALLY_TOTAL, total_of(channel, reading.count));
    }
    self->loss_pending = self->overflowed = false;
}

static void drain_samples(struct perf_sampler *self, struct ring *ring) {
    self->overflowed |= ring_is_full(ring, self->hooks ? RING_USUAL_RECORD : RING_RECORD_LIMIT);
    ring_drain(ring, self->spare_record, take_record, self);
}

static void switch_channel(struct perf_sampler *self, const struct channel *channel, bool on) {
    vec_each (counter, &self->counters)
        if (&self->channels.items[counter->channel] == channel)
            ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void switch_channels(struct perf_sampler *self) {
    vec_each (channel, &self->channels)
        if (channel->role != CHANNEL_TASKS)
            switch_channel(self, channel, self->enabled && !channel->resting);
}

/* A task that is being forked misses a switch, and passes that on to all its heirs. The fork may
 * be preempted, so the switch is made again at growing intervals. */
static void repeat_switch(struct perf_sampler *self, uint64_t now) {
    if (!self->switched_at || now < self->next_switch)
        return;
    switch_channels(self);
    self->next_switch = now + (now - self->switched_at);
    if (now - self->switched_at > LAST_SWITCH_REPEAT)
        self->switched_at = 0;
}

static uint64_t drain(struct sampler *sampler) {
    struct perf_sampler *self = self_of(sampler);
    uint64_t now = clock_monotonic();
    repeat_switch(self, now);
    drain_task_rings(self);
    counters_update_probes(self);
    waits_poll(self, now);
    vec_each (rings, &self->rings)
        if (rings->sampled)
            drain_samples(self, &rings->samples);
    if (self->hooks)
        self->hooks->drain(self);
    duplicates_forget_vacated(self);
    forget_retired(self);
    if (self->loss_pending && now - self->loss_read_at > LOSS_READ_INTERVAL) {
        self->loss_read_at = now;
        tell_counts(self, false);
    }
    return now - WRITE_DELAY;
}

void channel_rest(struct perf_sampler *self, struct channel *channel, bool resting) {
    channel->resting = resting;
    channel->rested_until = resting ? UINT64_MAX : clock_monotonic();
    if (self->enabled)
        switch_channel(self, channel, !resting);
    self->switched_at = self->next_switch = clock_monotonic();
    if (resting)
        channel->rested_from = clock_monotonic();
}

static void enable(struct sampler *sampler, bool on) {
    struct perf_sampler *self = self_of(sampler);
    if (on == self->enabled)
        return;
    self->enabled = on;
    switch_channels(self);
    self->switched_at = self->next_switch = clock_monotonic();
    if (!on)
        raw_emit(self->sink, &(struct raw_event){.kind = RAW_PAUSE, .time = clock_monotonic()});
    else if (self->request->wall)
        waits_read_all(self);
}

static bool attach(struct sampler *sampler, int command_pid, struct error *error) {
    struct perf_sampler *self = self_of(sampler);
    self->command_pid = command_pid;
    if (!counters_attach(self, error))
        return false;
    if (self->request->target->kind == TARGET_COMMAND)
        self->enabled = !self->request->paused;
    else
        enable(sampler, !self->request->paused);
    if (!self->kernel_allowed && !self->events->items[0].modes_given)
        raw_emit_note(self->sink,
                      NOTE_OF_USER_ONLY "the kernel's frames and time need "
                                        "root or kernel.perf_event_paranoid at 1 or less");
    return true;
}

static void close_counters(struct perf_sampler *self) {
    vec_each (counter, &self->counters)
        close(counter->fd);
    vec_free(&self->counters);
}

static void stop(struct sampler *sampler) {
    struct perf_sampler *self = self_of(sampler);
    enable(sampler, false);
    drain(sampler);
    tell_counts(self, true);
    close_counters(self);
}

void perf_sampler_release(struct perf_sampler *self) {
    struct sampler *sampler = &self->sampler;
    close_counters(self);
    closer_free(self->closer);
    rings_close(self);
    if (sampler->fd >= 0)
        close(sampler->fd);
    vec_free(&sampler->events);
    event_list_free(&self->own_events);
    vec_free(&self->channels);
    vec_free(&self->rings);
    vec_free(&self->new_tasks);
    vec_free(&self->ended_tids);
    vec_free(&self->retired_ids);
    vec_free(&self->stack_bytes);
    map_free(&self->channel_by_id);
    duplicates_free(&self->duplicates);
    map_free(&self->switches);
    free(self->spare_record);
}

static void free_sampler(struct sampler *sampler) {
    perf_sampler_release(self_of(sampler));
    free(self_of(sampler));
}

void perf_sampler_init(struct perf_sampler *self, const struct sampler_kind *kind,
                       const struct sampling_request *request, struct raw_sink *sink) {
    *self = (struct perf_sampler){.sampler = {.kind = kind, .fd = -1},
                                  .request = request,
                                  .sink = sink,
                                  .spare_record = xmalloc(RING_RECORD_LIMIT)};
}

static struct sampler *open_sampler(const struct sampling_request *request, struct raw_sink *sink,
                                    string_vec *environment, struct error *error) {
    struct perf_sampler *self = xmalloc(sizeof *self);
    perf_sampler_init(self, &perf_sampler_kind, request, sink);
    if (channels_plan(self, error) && rings_open(self, error))
        return &self->sampler;
    free_sampler(&self->sampler);
    return NULL;
}

const struct sampler_kind perf_sampler_kind = {"perf", open_sampler, attach,      drain,
                                               enable, stop,         free_sampler};
