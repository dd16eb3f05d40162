/* Turns a request into the attributes of perf events, as far as this kernel allows. */
#include "base/units.h"
#include "event/permissions.h"
#include "sampler/perf/registers.h"
#include "sampler/perf/state.h"

#include <errno.h>
#include <unistd.h>

enum {
    STACK_COPY_LIMIT = 65528, /* a record's size is 16 bits; the kernel trims the copy to fit */
    SHORTEST_CLOCK_PERIOD = 10000,
    POLL_INTERVAL = 4 * MILLISECOND,
};

#define COMMON_FIELDS \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

static const struct event_place own_thread = {.pid = 0, .cpu = -1, .group_fd = -1};
static const struct event bookkeeping = {.name = "dummy"};
static const struct event context_switches = {
    .name = "context-switches",
    .attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES},
};

static bool is_accepted(const struct perf_event_attr *attr) {
    int fd = event_open(&bookkeeping, attr, own_thread);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static bool probe_kernel(struct perf_sampler *self, struct error *error) {
    if (!permissions_allow_perf_events(error))
        return false;
    struct perf_event_attr attr = ring_idle_attr();
    if (!is_accepted(&attr))
        return event_explain_refusal(&self->events->items[0], &attr, own_thread, errno, error);
    attr.exclude_kernel = 0;
    self->kernel_allowed = is_accepted(&attr);
    attr = ring_idle_attr();
    attr.mmap2 = attr.build_id = 1;
    self->has_build_ids = is_accepted(&attr);
    attr.inherit = attr.inherit_thread = 1;
    self->inherits_threads = is_accepted(&attr);
    attr.read_format = READ_FORMAT_LOST;
    self->counts_loss = is_accepted(&attr);
    return true;
}

static void add_channel(struct perf_sampler *self, enum channel_role role,
                        const struct event *event, struct perf_event_attr attr) {
    const struct target *target = self->request->target;
    struct perf_event_attr idle = ring_idle_attr();
    attr.size = idle.size;
    attr.use_clockid = 1;
    attr.clockid = idle.clockid;
    attr.sample_id_all = 1;
    attr.sample_type |= COMMON_FIELDS;
    attr.read_format = self->counts_loss ? READ_FORMAT_LOST : 0;
    bool from_exec = target->kind == TARGET_COMMAND;
    attr.disabled = role != CHANNEL_TASKS || from_exec;
    attr.enable_on_exec = from_exec && (role == CHANNEL_TASKS || !self->request->paused);
    if (target->kind != TARGET_CPUS) {
        bool only_threads = !target->inherit && !target->tids.count && self->inherits_threads;
        attr.inherit = target->inherit || only_threads;
        attr.inherit_thread = only_threads;
    }
    vec_push(&self->channels, (struct channel){role, event, attr});
}

static void ask_for_stacks(const struct perf_sampler *self, struct perf_event_attr *attr) {
    if (self->hooks) {
        /* BPF takes them, but for a precise event it must have the kernel's own chain. */
        attr->sample_type |= attr->precise_ip ? PERF_SAMPLE_CALLCHAIN : 0;
        return;
    }
    attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user = perf_register_mask(ARCH_HOST);
    attr->sample_stack_user = STACK_COPY_LIMIT;
    /* The user half of the chain is for Go, whose callers may be on another stack. */
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attr->exclude_callchain_kernel = attr->exclude_kernel;
}

static bool is_occurrence(const struct event *event) {
    return event->attr.type == PERF_TYPE_TRACEPOINT || event->attr.type == PERF_TYPE_BREAKPOINT ||
           event->probe;
}

/* Gives the frequency, or 0 for a fixed period. */
static uint64_t set_rate(const struct sampling_request *request, const struct event *event,
                         uint64_t frequency, struct perf_event_attr *attr) {
    if (!attr->sample_period) {
        attr->freq = !request->period && (request->frequency || !is_occurrence(event));
        attr->sample_period = attr->freq ? frequency : MAX_OF(request->period, UINT64_C(1));
    }
    frequency = attr->freq ? attr->sample_freq : 0;
    if (event->counts_time) {
        uint64_t period = frequency ? SECOND / frequency : attr->sample_period;
        attr->sample_period = MAX_OF(period, (uint64_t)SHORTEST_CLOCK_PERIOD);
        attr->freq = 0;
    }
    /* With this field, a software event of any fixed period would be sampled every time. */
    if (attr->freq || attr->sample_period == 1)
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    return frequency;
}

static void add_event(struct perf_sampler *self, const struct event *event, uint64_t frequency) {
    struct perf_event_attr attr = event->attr;
    if (!self->kernel_allowed && !event->modes_given && attr.type != PERF_TYPE_TRACEPOINT)
        attr.exclude_kernel = attr.exclude_hv = 1;
    frequency = set_rate(self->request, event, frequency, &attr);
    ask_for_stacks(self, &attr);
    if (event->format)
        attr.sample_type |= PERF_SAMPLE_RAW;
    add_channel(self, CHANNEL_SAMPLES, event, attr);
    self->has_probes |= event->probe != NULL;
    struct profile_event described = {
        .name = event->name,
        .unit = event->counts_time ? UNIT_NANOSECONDS : UNIT_COUNT,
        .flags = attr.exclude_kernel ? EVENT_USER_ONLY : 0,
        .period = attr.freq ? 0 : attr.sample_period,
        .frequency = frequency,
        .format = event->format,
    };
    vec_push(&self->sampler.events, described);
}

static bool add_wall_channels(struct perf_sampler *self, struct error *error) {
    if (!self->events->items[0].counts_time)
        return error_usage(error, "--wall needs a clock as its first event, not %s",
                           self->events->items[0].name);
    self->sampler.events.items[0].name = "wall-clock";
    self->sampler.events.items[0].flags |= EVENT_WALL;
    struct perf_event_attr attr = ring_idle_attr();
    attr.context_switch = 1;
    add_channel(self, CHANNEL_SWITCHES, &bookkeeping, attr);
    if (self->kernel_allowed) {
        attr = context_switches.attr;
        attr.sample_period = 1;
        ask_for_stacks(self, &attr);
        add_channel(self, CHANNEL_WAIT_STACKS, &context_switches, attr);
    } else {
        self->sampler.interval = POLL_INTERVAL;
        self->sampler.wait_interval = POLL_INTERVAL;
    }
    return true;
}

static void add_task_channel(struct perf_sampler *self) {
    struct perf_event_attr attr = ring_idle_attr();
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
    attr.build_id = self->has_build_ids;
    add_channel(self, CHANNEL_TASKS, &bookkeeping, attr);
}

static void tell(struct perf_sampler *self, char *note) {
    if (note)
        raw_emit_note(self->sink, note);
    free(note);
}

bool channels_plan(struct perf_sampler *self, struct error *error) {
    const struct sampling_request *request = self->request;
    self->events = request->events->count ? request->events : &self->own_events;
    if ((!self->events->count && !event_list_parse(self->events, "cpu-clock", error)) ||
        !probe_kernel(self, error))
        return false;
    uint64_t frequency = request->frequency ? request->frequency : request->usual_frequency;
    tell(self, event_list_replace_missing_cycles(self->events));
    tell(self, event_list_limit_frequency(self->events, &frequency));
    vec_each (event, self->events)
        add_event(self, event, frequency);
    if (request->wall && !add_wall_channels(self, error))
        return false;
    add_task_channel(self);
    return true;
}

bool channels_sample_every_event(const struct perf_sampler *self) {
    vec_each (channel, &self->channels)
        if (!channel->attr.freq && channel->attr.sample_period == 1)
            return true;
    return false;
}
