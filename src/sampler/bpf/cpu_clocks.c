#include "sampler/bpf/cpu_clocks.h"

#include "base/units.h"

#include <errno.h>

/* No process is as brief as this. */
#define SHORTEST_USEFUL_PERIOD (100 * MICROSECOND)
#define QUIET_TIME SECOND

static bool leads_group(const struct perf_sampler *perf) {
    return perf->events->count > 1 && perf->events->items[1].leader == 0;
}

void cpu_clocks_plan(struct cpu_clocks *clocks, struct perf_sampler *perf) {
    struct channel channel = perf->channels.items[0];
    if (!channel.event->counts_time || !channel.attr.inherit || leads_group(perf) ||
        channel.attr.sample_period < SHORTEST_USEFUL_PERIOD)
        return;
    channel.role = CHANNEL_CPU_CLOCK;
    channel.resting = true;
    channel.attr.disabled = channel.attr.exclude_idle = 1;
    channel.attr.inherit = channel.attr.inherit_thread = channel.attr.enable_on_exec = 0;
    channel.attr.config = PERF_COUNT_SW_CPU_CLOCK;
    vec_push(&perf->channels, channel);
    clocks->channel = &vec_last(&perf->channels);
}

/* They are off until all have their filter. */
static bool open_clocks(const struct channel *channel, struct perf_sampler *perf,
                        struct copier *copier) {
    vec_each (rings, &perf->rings) {
        if (!rings->sampled)
            continue;
        int fd = event_open(channel->event, &channel->attr,
                            (struct event_place){.pid = -1, .cpu = rings->cpu, .group_fd = -1});
        if (fd < 0 ||
            !counter_connect(perf, fd, (uint32_t)(channel - perf->channels.items), rings) ||
            !copier_attach_filtered(copier, fd))
            return false;
    }
    return true;
}

static void give_up(struct cpu_clocks *clocks, struct perf_sampler *perf, int errnum) {
    raw_emit_notef(perf->sink,
                   "processes shorter than a period go unseen, as no clock opens on whole CPUs: %s",
                   strerror(errnum));
    clocks->channel = NULL;
}

void cpu_clocks_update(struct cpu_clocks *clocks, struct perf_sampler *perf, struct copier *copier,
                       uint64_t now) {
    uint64_t births = __atomic_load_n(&copier->state->births, __ATOMIC_RELAXED);
    if (births != clocks->births)
        clocks->last_birth = now;
    clocks->births = births;
    bool wanted = births && now - clocks->last_birth < QUIET_TIME;
    if (!clocks->channel || wanted != clocks->channel->resting)
        return;
    __atomic_store_n(&copier->state->wakes_at_birth, !wanted, __ATOMIC_RELAXED);
    if (!clocks->opened && !open_clocks(clocks->channel, perf, copier)) {
        give_up(clocks, perf, errno);
        return;
    }
    clocks->opened = true;
    struct channel *timers = &perf->channels.items[0];
    channel_rest(perf, wanted ? timers : clocks->channel, true);
    channel_rest(perf, wanted ? clocks->channel : timers, false);
}
