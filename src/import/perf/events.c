#include "import/perf/events.h"

#include "base/units.h"
#include "event/generic.h"

#include <inttypes.h>

static bool is_software(const struct perf_event_attr *attr, uint64_t config) {
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static const struct perf_tracepoint *tracepoint_of(const struct perf_header *header,
                                                   const struct perf_event_attr *attr) {
    vec_each (tracepoint, &header->tracepoints)
        if (attr->type == PERF_TYPE_TRACEPOINT && tracepoint->id == attr->config)
            return tracepoint;
    return NULL;
}

/* For a file that lost its names with its end, or is too old to have them. */
static const char *name_from_attr(struct arena *arena, const struct perf_event_attr *attr) {
    const char *modes = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "", *name = NULL;
    generic_list generics = {0};
    generic_list_all(&generics);
    vec_each (generic, &generics)
        if (generic->type == attr->type && generic->config == attr->config)
            name = arena_printf(arena, "%s%s", generic->name, modes);
    vec_free(&generics);
    return name ? name
                : arena_printf(arena, "type=%u/config=%#" PRIx64 "/%s", attr->type,
                               (uint64_t)attr->config, modes);
}

static struct profile_event describe(struct perf_header *header,
                                     const struct perf_file_event *event) {
    const struct perf_event_attr *attr = &event->attr;
    const struct perf_tracepoint *tracepoint = tracepoint_of(header, attr);
    bool is_timer =
        is_software(attr, PERF_COUNT_SW_CPU_CLOCK) || is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
    struct profile_event described = {
        .name = event->name  ? event->name
                : tracepoint ? tracepoint->name
                             : name_from_attr(&header->arena, attr),
        .unit = is_timer ? UNIT_NANOSECONDS : UNIT_COUNT,
        .flags = attr->exclude_kernel ? EVENT_USER_ONLY : 0,
        .period = attr->freq ? 0 : attr->sample_period,
        .frequency = attr->freq ? attr->sample_freq : 0,
        .format = tracepoint ? tracepoint->format : NULL,
    };
    /* The kernel turns a timer's rate into a fixed period. */
    if (is_timer && described.frequency)
        described.period = SECOND / described.frequency;
    /* Samples that carry counters weigh what those have counted since the last one. */
    if (attr->sample_type & PERF_SAMPLE_READ)
        described.period = 0;
    return described;
}

struct perf_events perf_events_describe(struct perf_header *header) {
    struct perf_events events = {0};
    vec_each (event, &header->events) {
        bool is_dummy = is_software(&event->attr, PERF_COUNT_SW_DUMMY);
        vec_push(&events.numbers, is_dummy ? NOT_SAMPLED : (uint32_t)events.described.count);
        if (!is_dummy)
            vec_push(&events.described, describe(header, event));
    }
    return events;
}

void perf_events_free(struct perf_events *events) {
    vec_free(&events->described);
    vec_free(&events->numbers);
}
