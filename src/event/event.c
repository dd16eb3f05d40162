/* Lists of events, and fitting them to this machine. */
#include "event/event.h"

#include "base/text.h"
#include "event/spelling.h"
#include "event/target.h"
#include "os/file.h"

#include <inttypes.h>

static void event_free(struct event *event) {
    free(event->name);
    vec_free(&event->cpus);
    free(event->filter);
    free(event->format);
    free(event->pmu);
    free(event->unit);
    free(event->probe);
}

struct event *event_list_add(event_list *events, char *name, uint32_t type, uint64_t config) {
    struct event event = {.name = name, .leader = events->count, .scale = 1};
    event.attr =
        (struct perf_event_attr){.size = sizeof event.attr, .type = type, .config = config};
    vec_push(events, event);
    return &vec_last(events);
}

void event_list_truncate(event_list *events, size_t count) {
    while (events->count > count)
        event_free(&events->items[--events->count]);
}

void event_list_free(event_list *events) {
    event_list_truncate(events, 0);
    vec_free(events);
}

bool event_is_on_cpu(const struct event *event, int cpu) {
    return cpu < 0 || !event->cpus.count || cpu_list_has(&event->cpus, cpu);
}

bool event_list_filter(event_list *events, size_t first, const char *filter, struct error *error) {
    bool applied = false;
    for (size_t i = first; i < events->count; i++) {
        struct event *event = &events->items[i];
        if (event->attr.type != PERF_TYPE_TRACEPOINT)
            continue;
        char *earlier = event->filter;
        event->filter = earlier ? xasprintf("(%s) && (%s)", earlier, filter) : xstrdup(filter);
        free(earlier);
        applied = true;
    }
    return applied || error_usage(error, "it must follow an -e that names a tracepoint");
}

bool event_list_keep_one_mode(event_list *events, bool user, struct error *error) {
    if (!events->count && !event_list_parse(events, "cpu-clock", error))
        return false;
    vec_each (event, events) {
        event->attr.exclude_kernel = user;
        event->attr.exclude_user = !user;
        event->modes_given = true;
    }
    return true;
}

static void lower_to(uint64_t limit, uint64_t *frequency, uint64_t *highest) {
    *highest = MAX_OF(*highest, *frequency);
    *frequency = MIN_OF(*frequency, limit);
}

char *event_list_limit_frequency(event_list *events, uint64_t *frequency) {
    int64_t limit = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);
    if (limit <= 0)
        return NULL;
    uint64_t highest = 0;
    lower_to((uint64_t)limit, frequency, &highest);
    vec_each (event, events) {
        uint64_t own = event->attr.sample_freq;
        if (event->attr.freq)
            lower_to((uint64_t)limit, &own, &highest);
        event->attr.sample_freq = own;
    }
    if (highest <= (uint64_t)limit)
        return NULL;
    return xasprintf("%" PRIu64 " Hz is above the kernel's limit, so the rate is %" PRId64
                     " Hz; to raise it: sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64,
                     highest, limit, highest);
}
