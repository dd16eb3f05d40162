#include "capture.h"

#include "recorder/raw_queue.h"
#include "sampler/sampler.h"

#include <poll.h>

static void keep(struct raw_sink *sink, const struct raw_event *event) {
    struct capture *capture = CONTAINER_OF(sink, struct capture, sink);
    bool is_sample = event->kind == RAW_SAMPLE;
    if (!is_sample && (event->kind != RAW_MAP || event->map.in_kernel))
        return;
    struct raw_event *copy = xmalloc(raw_event_size(event));
    raw_event_copy(copy, event);
    event_vec *events = is_sample ? &capture->samples : &capture->mappings;
    vec_push(events, copy);
    if (is_sample)
        capture->pid = event->pid;
}

static void keep_only(event_vec *events, uint32_t pid) {
    size_t kept = 0;
    vec_each (event, events) {
        if ((*event)->pid == pid)
            events->items[kept++] = *event;
        else
            free(*event);
    }
    events->count = kept;
}

static bool sample(const char *const *command, struct raw_queue *queue, struct error *error) {
    struct target target = {0};
    event_list events = {0};
    struct sampling_request request = {.sampler = "perf",
                                       .target = &target,
                                       .command = command,
                                       .events = &events,
                                       .frequency = DEFAULT_FREQUENCY};
    struct child *child = NULL;
    struct interrupts *interrupts = interrupts_open(error);
    if (!interrupts || !target_resolve(&target, &(struct target_request){0}, true, error))
        return false;
    struct sampler *sampler = sampler_choose(&request, raw_queue_sink(queue), interrupts,
                                             &(string_vec){0}, &child, error);
    if (!sampler || !child_start(child, error))
        return false;
    while (!child_has_ended(child)) {
        poll(&(struct pollfd){sampler->fd, POLLIN}, 1, 20);
        sampler->kind->drain(sampler);
    }
    sampler->kind->stop(sampler);
    sampler->kind->free(sampler);
    child_free(child);
    return true;
}

bool capture_command(struct capture *capture, const char *const *command, struct error *error) {
    *capture = (struct capture){{keep}};
    struct raw_queue *queue = raw_queue_new(SIZE_MAX);
    bool sampled = sample(command, queue, error);
    raw_queue_publish(queue, UINT64_MAX);
    raw_queue_deliver(queue, &capture->sink);
    raw_queue_free(queue);
    keep_only(&capture->mappings, capture->pid);
    keep_only(&capture->samples, capture->pid);
    return sampled && (capture->samples.count || error_set(error, "there were no samples"));
}

static void free_events(event_vec *events) {
    vec_each (event, events)
        free(*event);
    vec_free(events);
}

void capture_free(struct capture *capture) {
    free_events(&capture->mappings);
    free_events(&capture->samples);
}
