#include "analysis/filter.h"

#include "base/text.h"
#include "base/units.h"

static bool allows_number(const number_range_vec *ranges, int64_t number) {
    vec_each (range, ranges)
        if (number >= range->first && number <= range->last)
            return true;
    return !ranges->count;
}

static bool allows_name(const string_vec *names, const char *name) {
    vec_each (allowed, names)
        if (text_equal(*allowed, name))
            return true;
    return !names->count;
}

/* 0 for a sample, which is an instant. */
static uint64_t length_of(const struct profile *profile, const struct profile_sample *sample) {
    bool is_span = sample->exact || sample->state != STATE_RUNNING;
    return is_span && profile->events.items[sample->event].flags & EVENT_WALL ? sample->weight : 0;
}

static void visit_within_times(const struct analysis *analysis, const struct profile_sample *sample,
                               sample_visitor *visit, void *context) {
    uint64_t start = sample->time, length = length_of(analysis->profile, sample);
    if (!analysis->times.count)
        visit(context, sample);
    vec_each (kept, &analysis->times) {
        struct profile_sample piece = *sample;
        piece.time = MAX_OF(start, kept->start);
        uint64_t end = MIN_OF(start + MAX_OF(length, 1), kept->end);
        if (piece.time >= end)
            continue;
        piece.weight = length ? end - piece.time : sample->weight;
        visit(context, &piece);
    }
}

void filter_sample(const struct analysis *analysis, const struct profile_sample *sample,
                   sample_visitor *visit, void *context) {
    const struct analysis_settings *settings = analysis->settings;
    if (analysis->threads[sample->thread].kept && allows_number(&settings->cpus, sample->cpu) &&
        (!settings->states || settings->states & 1u << sample->state) &&
        !(settings->no_idle && sample->mode == MODE_IDLE))
        visit_within_times(analysis, sample, visit, context);
}

static void widen_span(void *context, const struct profile_sample *sample) {
    struct analysis *analysis = context;
    struct time_span *span = &analysis->span;
    if (!sample->time)
        return;
    span->start = span->start ? MIN_OF(span->start, sample->time) : sample->time;
    span->end = MAX_OF(span->end, sample->time + length_of(analysis->profile, sample));
}

static uint64_t instant_of(struct time_span span, double amount, bool in_percent) {
    double offset = in_percent ? amount / 100 * (double)(span.end - span.start) : amount * SECOND;
    bool is_open = offset >= 1e18 || (in_percent && amount >= 100);
    return is_open ? UINT64_MAX : span.start + (uint64_t)(offset + 0.5);
}

static int compare_starts(const void *a, const void *b) {
    return ORDER_OF(((const struct time_span *)a)->start, ((const struct time_span *)b)->start);
}

/* Sorts the spans, and joins those that touch. */
static void join_spans(time_span_vec *spans) {
    vec_sort(spans, compare_starts);
    size_t count = 0;
    vec_each (span, spans) {
        if (count && span->start <= spans->items[count - 1].end)
            spans->items[count - 1].end = MAX_OF(spans->items[count - 1].end, span->end);
        else
            spans->items[count++] = *span;
    }
    spans->count = count;
}

uint64_t analysis_duration(const struct analysis *analysis) {
    time_span_vec spans = {0};
    vec_each (segment, &analysis->profile->segments)
        if (segment->start)
            vec_push(&spans, (struct time_span){segment->start, segment->end});
    join_spans(&spans);
    uint64_t duration = 0;
    vec_each (span, &spans)
        duration += span->end - span->start;
    vec_free(&spans);
    return duration ? duration : analysis->span.end - analysis->span.start;
}

static bool resolve_times(struct analysis *analysis, struct error *error) {
    analysis->span = (struct time_span){analysis->profile->start, analysis->profile->end};
    if (!analysis->span.start || analysis->span.end <= analysis->span.start)
        profile_scan(analysis->profile, widen_span, analysis);
    if (analysis->settings->times.count && !analysis->span.start)
        return error_set(error, "--time: this profile has no times");
    vec_each (range, &analysis->settings->times) {
        struct time_span kept = {
            range->start > 0 ? instant_of(analysis->span, range->start, range->in_percent) : 0,
            instant_of(analysis->span, range->end, range->in_percent),
        };
        vec_push(&analysis->times, kept);
    }
    join_spans(&analysis->times);
    return true;
}

struct activity {
    const struct analysis *analysis;
    bool *ran; /* by the id that stands for a thread */
};

static void mark_ran(void *context, const struct profile_sample *sample) {
    struct activity *activity = context;
    activity->ran[activity->analysis->threads[sample->thread].thread] = true;
}

static void note_activity(void *context, const struct profile_sample *sample) {
    struct activity *activity = context;
    if (sample->state == STATE_RUNNING && sample->mode != MODE_IDLE)
        visit_within_times(activity->analysis, sample, mark_ran, activity);
}

static void drop_idle_threads(struct analysis *analysis) {
    size_t count = analysis->profile->threads.count;
    struct activity activity = {analysis, xcalloc(count + 1, sizeof *activity.ran)};
    profile_scan(analysis->profile, note_activity, &activity);
    for (size_t i = 0; i < count; i++)
        analysis->threads[i].kept &= activity.ran[analysis->threads[i].thread];
    free(activity.ran);
}

bool filter_prepare(struct analysis *analysis, struct error *error) {
    const struct analysis_settings *settings = analysis->settings;
    if (!resolve_times(analysis, error))
        return false;
    for (size_t i = 0; i < analysis->profile->threads.count; i++) {
        const struct profile_thread *thread = &analysis->profile->threads.items[i];
        analysis->threads[i].kept = allows_number(&settings->pids, thread->pid) &&
                                    allows_number(&settings->tids, thread->tid) &&
                                    allows_name(&settings->comms, thread->name);
    }
    if (settings->no_idle)
        drop_idle_threads(analysis);
    return true;
}
