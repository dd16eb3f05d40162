#include "unwinding.h"

#include "base/buffer.h"
#include "libdw_walk.h"
#include "os/clock.h"

#include <inttypes.h>
#include <stdio.h>

enum { PASSES = 5 };

struct contest {
    struct process *process;
    struct walk walk;
    struct libdw_walker *libdw;
    event_vec stacks; /* that both walk alike */
    struct buffer copy;
};

typedef void walker(struct contest *contest, const struct raw_sample *sample);

static void walk_by_perch(struct contest *contest, const struct raw_sample *sample) {
    contest->walk.stack = sample->stack;
    walk_run(&contest->walk, &sample->registers);
}

static void walk_by_libdw(struct contest *contest, const struct raw_sample *sample) {
    libdw_walk(contest->libdw, sample);
}

static bool walk_alike(struct contest *contest, const struct raw_sample *sample) {
    walk_by_perch(contest, sample);
    const u64_vec *pcs = libdw_walk(contest->libdw, sample);
    if (pcs->count != contest->walk.frames.count)
        return false;
    for (size_t i = 0; i < pcs->count; i++) {
        uint64_t address = pcs->items[i] - (i > 0);
        const struct code_range *range = address_space_find(&contest->process->space, address);
        if (!range || address - range->bias != contest->walk.frames.items[i].offset)
            return false;
    }
    return true;
}

/* This also warms the rules and tables of both. */
static void choose_stacks(struct contest *contest, const event_vec *samples) {
    size_t frames = 0, bytes = 0;
    vec_each (event, samples) {
        if (!walk_alike(contest, &(*event)->sample))
            continue;
        vec_push(&contest->stacks, *event);
        frames += contest->walk.frames.count;
        bytes += (*event)->sample.stack.size;
    }
    printf("stacks %zu %zu %zu %zu\n", samples->count, contest->stacks.count, frames, bytes);
}

/* Each stack is copied first, so that neither walker waits for memory. */
static uint64_t time_pass(struct contest *contest, walker *walk) {
    uint64_t nanoseconds = 0;
    vec_each (event, &contest->stacks) {
        struct raw_sample sample = (*event)->sample;
        contest->copy.count = 0;
        buffer_append(&contest->copy, sample.stack.bytes, sample.stack.size);
        sample.stack.bytes = contest->copy.items;
        uint64_t start = clock_monotonic();
        walk(contest, &sample);
        nanoseconds += clock_monotonic() - start;
    }
    return nanoseconds;
}

static void run_contest(struct contest *contest, const event_vec *samples) {
    contest->walk.finder = &contest->process->finder;
    choose_stacks(contest, samples);
    for (int pass = 0; pass < PASSES; pass++) {
        uint64_t own = time_pass(contest, walk_by_perch);
        printf("pass %" PRIu64 " %" PRIu64 "\n", own, time_pass(contest, walk_by_libdw));
    }
    walk_free(&contest->walk);
    vec_free(&contest->stacks);
    vec_free(&contest->copy);
}

static void ignore_note(struct runtime_host *host, const char *text) {
}

bool compare_unwinders(const struct capture *capture, struct error *error) {
    struct runtime_host host = {.note = ignore_note};
    struct modules *modules = modules_new(&host, NULL, NULL);
    struct tasks tasks;
    tasks_init(&tasks, &host, modules, 0);
    vec_each (event, &capture->mappings)
        tasks_update(&tasks, *event);
    struct process *process = tasks_thread(&tasks, capture->samples.items[0])->process;
    struct contest contest = {process, .libdw = libdw_walker_new(process)};
    bool ready = contest.libdw;
    if (ready)
        run_contest(&contest, &capture->samples);
    libdw_walker_free(contest.libdw);
    tasks_free(&tasks);
    modules_free(modules);
    return ready || error_set(error, "libdw cannot unwind this process");
}
