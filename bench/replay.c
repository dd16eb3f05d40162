/* Samples a command, keeps its registers and stack bytes, and walks them all several times over.
 * Prints the nanoseconds a frame of the last pass, and the frames a stack. */
#include "base/buffer.h"
#include "os/clock.h"
#include "recorder/raw_queue.h"
#include "recorder/tasks.h"
#include "sampler/sampler.h"

#include <poll.h>
#include <stdio.h>

enum { PASSES = 3 };

struct replay {
    struct raw_sink sink;
    struct tasks tasks;
    struct walk walk;
    struct buffer copy;
    VEC(struct raw_event *) events;
    uint64_t frames, stacks, nanoseconds;
};

static void ignore_note(struct runtime_host *host, const char *text) {
}

static void keep(struct raw_sink *sink, const struct raw_event *event) {
    struct raw_event *copy = xmalloc(raw_event_size(event));
    raw_event_copy(copy, event);
    vec_push(&CONTAINER_OF(sink, struct replay, sink)->events, copy);
}

static void play(struct replay *replay, const struct raw_event *event) {
    if (event->kind != RAW_SAMPLE) {
        if (event->kind != RAW_MAP || !event->map.in_kernel)
            tasks_update(&replay->tasks, event);
        return;
    }
    struct walk *walk = &replay->walk;
    walk->finder = &tasks_thread(&replay->tasks, event)->process->finder;
    /* In the recorder, too, a stack has just been copied when it is walked. */
    walk->stack = event->sample.stack;
    replay->copy.count = 0;
    buffer_append(&replay->copy, walk->stack.bytes, walk->stack.size);
    walk->stack.bytes = replay->copy.items;
    uint64_t start = clock_monotonic();
    walk_run(walk, &event->sample.registers);
    replay->nanoseconds += clock_monotonic() - start;
    replay->frames += walk->frames.count;
    replay->stacks++;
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
    return true;
}

int main(int argc, char **argv) {
    struct error error = {.message = "usage: replay COMMAND"};
    struct raw_queue *queue = raw_queue_new(SIZE_MAX);
    if (argc < 2 || !sample((const char *const *)argv + 1, queue, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    struct runtime_host host = {.note = ignore_note};
    struct replay replay = {{keep}};
    tasks_init(&replay.tasks, &host, modules_new(&host, NULL, NULL), 0);
    raw_queue_publish(queue, UINT64_MAX);
    raw_queue_deliver(queue, &replay.sink);
    for (int pass = 0; pass < PASSES; pass++) {
        replay.frames = replay.stacks = replay.nanoseconds = 0;
        vec_each (event, &replay.events)
            play(&replay, *event);
    }
    printf("%.2f %.1f\n", (double)replay.nanoseconds / (double)replay.frames,
           (double)replay.frames / (double)replay.stacks);
    return 0;
}
