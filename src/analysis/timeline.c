#include "analysis/timeline.h"

struct order_check {
    uint64_t latest;
    bool broken;
};

static void check_order(void *context, const struct profile_sample *sample) {
    struct order_check *check = context;
    check->broken |= sample->time < check->latest;
    check->latest = sample->time;
}

struct held_sample {
    struct profile_sample sample;
    size_t arrival;
};

struct held_samples {
    VEC(struct held_sample) samples;
    struct arena payloads;
};

static void hold(void *context, const struct profile_sample *sample) {
    struct held_samples *held = context;
    struct held_sample copy = {*sample, held->samples.count};
    if (sample->payload_size)
        copy.sample.payload = arena_copy(&held->payloads, sample->payload, sample->payload_size);
    vec_push(&held->samples, copy);
}

static int compare_times(const void *left, const void *right) {
    const struct held_sample *a = left, *b = right;
    return a->sample.time != b->sample.time ? ORDER_OF(a->sample.time, b->sample.time)
                                            : ORDER_OF(a->arrival, b->arrival);
}

void analysis_scan_in_order(const struct analysis *analysis, sample_visitor *visit, void *context) {
    struct order_check check = {0};
    analysis_scan(analysis, check_order, &check);
    if (!check.broken) {
        analysis_scan(analysis, visit, context);
        return;
    }
    struct held_samples held = {0};
    analysis_scan(analysis, hold, &held);
    vec_sort(&held.samples, compare_times);
    vec_each (copy, &held.samples)
        visit(context, &copy->sample);
    vec_free(&held.samples);
    arena_free(&held.payloads);
}
