/* The perf sampler opens the events and tracks the tasks. Here each event that takes stacks gets a
 * program, whose samples come through a ring of their own. */
#include "sampler/bpf/bpf_sampler.h"

#include "base/units.h"
#include "event/permissions.h"
#include "os/clock.h"
#include "sampler/bpf/cpu_clocks.h"
#include "sampler/bpf/cut_waits.h"
#include "sampler/bpf/record_ring.h"
#include "sampler/bpf/samples.h"
#include "sampler/perf/perf_sampler.h"

#include <errno.h>
#include <sys/epoll.h>

#define SMALLEST_RING (2 * (uint64_t)COPIED_STACK_LIMIT)
#define LARGEST_RING (128 * MIB)
#define SMALLEST_CHOSEN_RING (128 * KIB)
#define LARGEST_CHOSEN_RING (1024 * MIB)
#define WAKE_SIZE_LIMIT (2 * MIB)

struct bpf_sampler {
    struct perf_sampler perf;
    struct copier copier;
    struct record_ring ring;
    struct cpu_clocks clocks;
    struct cut_waits cut_waits;
    uint64_t last_record_time;
    bool held_back; /* by a record that was still being written */
};

static struct bpf_sampler *self_of(struct sampler *sampler) {
    return CONTAINER_OF(sampler, struct bpf_sampler, perf.sampler);
}

static void take_sample(struct bpf_sampler *self, struct cursor record, struct raw_event *event) {
    const struct copied_sample *copied = (const void *)record.next;
    struct channel *channel = channel_with_id(&self->perf, copied->id);
    /* A task that is reaped while it is being sampled loses its ids in a PID namespace. */
    if (!channel || (channel->role == CHANNEL_CPU_CLOCK && !(event->pid && event->tid)))
        return;
    const struct perf_event_attr *attr = &channel->attr;
    copied_sample_decode(record, &event->sample);
    event->sample.weight =
        copied->stride *
        (attr->sample_type & PERF_SAMPLE_PERIOD ? copied->period : attr->sample_period);
    event->sample.exact = !attr->freq && attr->sample_period == 1 && copied->stride == 1;
    if (emit_sample(&self->perf, channel, copied->id, event))
        cut_waits_note(&self->cut_waits, event,
                       event->kind == RAW_WAIT_STACK ? copied->whole_size : 0);
}

static void take_record(void *context, struct cursor record) {
    struct bpf_sampler *self = context;
    const struct copied_header *header = (const void *)record.next;
    struct raw_event event = {RAW_SAMPLE, header->pid, header->tid, (int32_t)header->cpu,
                              header->time};
    self->last_record_time = header->time;
    if (header->kind == COPIED_SAMPLE) {
        take_sample(self, record, &event);
    } else if (header->kind == COPIED_WAKEUP) {
        event.kind = RAW_WAKEUP;
        raw_emit(self->perf.sink, &event);
    }
}

/* The ring reads as ready whenever it holds anything, so only its wake-ups are watched. */
static bool watch_ring(struct bpf_sampler *self, struct error *error) {
    return epoll_ctl(self->perf.sampler.fd, EPOLL_CTL_ADD, self->copier.ring,
                     &(struct epoll_event){.events = EPOLLIN | EPOLLET}) == 0 ||
           error_system(error, errno, "cannot watch the BPF ring");
}

static void clear_wakeups(struct bpf_sampler *self) {
    struct epoll_event events[64];
    epoll_wait(self->perf.sampler.fd, events, COUNT_OF(events), 0);
}

static uint64_t drain(struct sampler *sampler) {
    struct bpf_sampler *self = self_of(sampler);
    clear_wakeups(self);
    cpu_clocks_update(&self->clocks, &self->perf, &self->copier, clock_monotonic());
    uint64_t watermark = perf_sampler_kind.drain(sampler);
    return self->held_back ? MIN_OF(watermark, self->last_record_time - WRITE_DELAY) : watermark;
}

static bool attach(struct sampler *sampler, int command_pid, struct error *error) {
    struct bpf_sampler *self = self_of(sampler);
    if (self->perf.request->target->kind == TARGET_COMMAND)
        copier_add_target(&self->copier, (uint32_t)command_pid);
    return perf_sampler_kind.attach(sampler, command_pid, error);
}

static void enable(struct sampler *sampler, bool on) {
    perf_sampler_kind.enable(sampler, on);
}

static void stop(struct sampler *sampler) {
    perf_sampler_kind.stop(sampler);
    copier_detach(&self_of(sampler)->copier);
}

static void free_sampler(struct sampler *sampler) {
    struct bpf_sampler *self = self_of(sampler);
    perf_sampler_release(&self->perf);
    cut_waits_free(&self->cut_waits);
    record_ring_unmap(&self->ring);
    copier_free(&self->copier);
    free(self);
}

static bool hook_opened(struct perf_sampler *perf, int fd) {
    return copier_attach(&self_of(&perf->sampler)->copier, fd);
}

static void hook_found(struct perf_sampler *perf, int tid) {
    copier_add_target(&self_of(&perf->sampler)->copier, (uint32_t)tid);
}

static void hook_drain(struct perf_sampler *perf) {
    struct bpf_sampler *self = self_of(&perf->sampler);
    self->held_back = !record_ring_drain(&self->ring, take_record, self);
    cut_waits_complete(&self->cut_waits, perf->sink);
}

/* A sample takes only the room that it needs, and all CPUs share the ring. */
static size_t ring_size(const struct perf_sampler *perf) {
    bool chosen = perf->request->ring_size;
    uint64_t wanted =
        rings_wanted_size(perf) * perf->request->target->cpus.count / (chosen ? 1 : 2);
    uint64_t size = chosen ? SMALLEST_CHOSEN_RING : SMALLEST_RING;
    while (size < wanted && size < (chosen ? LARGEST_CHOSEN_RING : LARGEST_RING))
        size *= 2;
    return size;
}

static uint64_t sample_interval(const struct perf_sampler *perf) {
    uint64_t rate = 0;
    vec_each (event, &perf->sampler.events) {
        bool timed = event->unit == UNIT_NANOSECONDS && event->period;
        rate += timed              ? SECOND / event->period
                : event->frequency ? event->frequency
                                   : DEFAULT_FREQUENCY;
    }
    return SECOND / MAX_OF(rate, UINT64_C(1));
}

static bool load(struct bpf_sampler *self, struct error *error) {
    const struct perf_event_attr *attr = &self->perf.channels.items[0].attr;
    size_t size = ring_size(&self->perf);
    struct copier_settings settings = {
        .interval = sample_interval(&self->perf),
        .wake_shift = (uint32_t)__builtin_ctzll(MIN_OF(size / 4, WAKE_SIZE_LIMIT)),
        .tracks_births = self->clocks.channel != NULL,
        .follows_threads = attr->inherit,
        .follows_processes = attr->inherit && !attr->inherit_thread,
        .wall = self->perf.request->wall,
    };
    return copier_load(&self->copier, &settings, size, error) &&
           record_ring_map(&self->ring, self->copier.ring, size, error);
}

static bool prepare(struct bpf_sampler *self, struct error *error) {
    if (!channels_plan(&self->perf, error))
        return false;
    cpu_clocks_plan(&self->clocks, &self->perf);
    return load(self, error) && rings_open(&self->perf, error) && watch_ring(self, error);
}

static struct sampler *open_sampler(const struct sampling_request *request, struct raw_sink *sink,
                                    string_vec *environment, struct error *error) {
    static const struct perf_hooks hooks = {hook_opened, hook_found, hook_drain};
    struct bpf_sampler *self = xcalloc(1, sizeof *self);
    perf_sampler_init(&self->perf, &bpf_sampler_kind, request, sink);
    self->perf.hooks = &hooks;
    self->last_record_time = clock_monotonic();
    if (prepare(self, error))
        return &self->perf.sampler;
    free_sampler(&self->perf.sampler);
    return NULL;
}

bool bpf_sampler_try(struct error *error) {
    struct copier copier = {0};
    bool loaded = permissions_allow_bpf(error) &&
                  copier_load(&copier, &(struct copier_settings){0}, SMALLEST_CHOSEN_RING, error);
    copier_free(&copier);
    return loaded;
}

const struct sampler_kind bpf_sampler_kind = {"bpf", open_sampler, attach,           drain, enable,
                                              stop,  free_sampler, bpf_sampler_suits};
