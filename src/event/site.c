#include "event/site.h"

#include "event/target.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

void site_begin(struct site *site, size_t event_count) {
    for (size_t i = 0; i < event_count; i++)
        vec_push(&site->counters, (struct counter){.fd = -1});
}

static int open_counting(const struct event *event, struct event_place place,
                         struct site_mode mode) {
    struct perf_event_attr attr = event->attr;
    bool leads = place.group_fd < 0;
    attr.sample_period = attr.freq = 0;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.inherit = mode.inherit;
    attr.disabled = leads && !mode.running;
    attr.enable_on_exec = leads && mode.on_exec;
    return event_open(event, &attr, place);
}

/* If the group's own leader is not supported, the first member that is takes its place. */
int site_group_fd(const struct site *site, const event_list *events, size_t index) {
    size_t leader = events->items[index].leader;
    for (size_t i = leader; i < index; i++)
        if (events->items[i].leader == leader && site->counters.items[i].fd >= 0)
            return site->counters.items[i].fd;
    return -1;
}

bool site_open_counter(struct site *site, const event_list *events, size_t index,
                       struct site_mode mode) {
    const struct event *event = &events->items[index];
    struct event_place place = site->place;
    place.group_fd = site_group_fd(site, events, index);
    int fd = open_counting(event, place, mode);
    if (fd < 0 && place.group_fd >= 0 && event->weak_group) {
        place.group_fd = -1;
        fd = open_counting(event, place, mode);
    }
    site->counters.items[index] = (struct counter){.fd = fd, .leads = place.group_fd < 0};
    return fd >= 0;
}

static bool is_for_thread(const struct site *site) {
    return site->place.pid != -1 && !site->place.flags;
}

static bool is_confined(const struct site *site, const struct event *event) {
    return is_for_thread(site) && (site->place.cpu >= 0 || event->on_core_type);
}

static bool needs_presences(const struct site *site, const event_list *events) {
    for (size_t i = 0; i < events->count; i++)
        if (site->counters.items[i].fd >= 0 && is_confined(site, &events->items[i]))
            return true;
    return false;
}

bool site_open_presences(struct site *site, const event_list *events, struct site_mode mode) {
    const struct event idle = {.attr = {.size = sizeof idle.attr,
                                        .type = PERF_TYPE_SOFTWARE,
                                        .config = PERF_COUNT_SW_DUMMY,
                                        .exclude_kernel = 1}};
    if (!needs_presences(site, events))
        return true;
    int_vec cpus = {0};
    if (site->place.cpu >= 0)
        vec_push(&cpus, site->place.cpu);
    else
        cpu_list_online(&cpus);
    int fd = 0;
    for (size_t i = 0; fd >= 0 && i < cpus.count; i++)
        if ((fd = open_counting(&idle, (struct event_place){site->place.pid, cpus.items[i], -1},
                                mode)) >= 0)
            vec_push(&site->presences, (struct presence){cpus.items[i], fd});
    vec_free(&cpus);
    return fd >= 0;
}

static void switch_presences(struct site *site, unsigned long request) {
    vec_each (presence, &site->presences)
        ioctl(presence->fd, request, 0);
}

/* Presences run within the counters' time, so that no counter seems to have missed any. */
void site_switch(struct site *site, bool on) {
    unsigned long request = on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
    if (!on)
        switch_presences(site, request);
    vec_each (counter, &site->counters)
        if (counter->fd >= 0 && counter->leads)
            ioctl(counter->fd, request, 0);
    if (on)
        switch_presences(site, request);
}

static bool read_counter(int fd, struct reading *reading) {
    return read(fd, reading, sizeof *reading) == sizeof *reading;
}

static uint64_t time_present(const struct site *site, const struct reading *presences,
                             const struct event *event) {
    uint64_t time = 0;
    for (size_t i = 0; i < site->presences.count; i++)
        if (event_is_on_cpu(event, site->presences.items[i].cpu))
            time += presences[i].running;
    return time;
}

static void add_reading(struct reading *sum, struct reading more) {
    sum->value += more.value;
    sum->enabled += more.enabled;
    sum->running += more.running;
}

void site_read(struct site *site, const event_list *events) {
    struct reading *presences = xcalloc(site->presences.count + 1, sizeof *presences);
    for (size_t i = 0; i < site->presences.count; i++)
        read_counter(site->presences.items[i].fd, &presences[i]);
    for (size_t i = 0; i < events->count; i++) {
        struct counter *counter = &site->counters.items[i];
        counter->before = counter->now;
        if (counter->fd < 0)
            counter->now = (struct reading){0};
        else if (!read_counter(counter->fd, &counter->now)) /* pinned, and the PMU had no room */
            counter->now = (struct reading){.enabled = counter->before.enabled + 1};
        else if (events->items[i].probe) /* it shares no PMU, and presences count children too */
            counter->now.enabled = counter->now.running;
        else if (is_confined(site, &events->items[i]))
            counter->now.enabled =
                MAX_OF(time_present(site, presences, &events->items[i]), counter->now.running);
        add_reading(&counter->now, counter->bequeathed);
    }
    free(presences);
}

void site_retire(struct site *site, struct site *heir, const event_list *events,
                 struct closer *closer) {
    site_read(site, events);
    for (size_t i = 0; i < events->count; i++) {
        struct counter *counter = &site->counters.items[i];
        add_reading(&heir->counters.items[i].bequeathed, counter->now);
        /* What earlier intervals have shown is no news in the heir's next. */
        add_reading(&heir->counters.items[i].now, counter->before);
        if (counter->fd >= 0)
            closer_take(closer, counter->fd);
        counter->fd = -1;
    }
    site_close(site);
}

void site_close(struct site *site) {
    vec_each (counter, &site->counters)
        if (counter->fd >= 0)
            close(counter->fd);
    vec_each (presence, &site->presences)
        close(presence->fd);
    vec_free(&site->counters);
    vec_free(&site->presences);
    free(site->name);
}
