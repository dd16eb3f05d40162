#include "analysis/history.h"

#include "analysis/blend.h"
#include "base/units.h"

#include <math.h>

#define DECAY 0.7
/* Weights are whole numbers, and one event's may be 1. */
#define NEWEST_FACTOR 256

struct interval {
    struct blend_source source;
    selection_vec selections;
};

static void end_sum(struct history *history) {
    selections_free(&history->selections);
    analysis_free(history->analysis);
    profile_free(history->profile);
    history->analysis = NULL;
    history->profile = NULL;
}

static void keep_last(struct history *history, size_t count) {
    end_sum(history);
    while (history->intervals.count > count) {
        selections_free(&history->intervals.items[0].selections);
        blend_source_free(&history->intervals.items[0].source);
        vec_remove(&history->intervals, 0, 1);
    }
}

bool history_add(struct history *history, FILE *file, struct error *error) {
    keep_last(history, HISTORY_LENGTH - 1);
    struct profile *profile = profile_new();
    struct analysis *analysis = NULL;
    if (!profile_add(profile, file, "the live recording", error) ||
        !(analysis = analysis_new(profile, history->settings, error))) {
        profile_free(profile);
        return false;
    }
    struct interval interval = {blend_source_new(profile)};
    selections_gather(analysis, DETAIL_THREAD | DETAIL_CPU, &interval.selections);
    analysis_free(analysis);
    vec_push(&history->intervals, interval);
    return true;
}

void history_forget(struct history *history) {
    keep_last(history, 1);
}

void history_free(struct history *history) {
    keep_last(history, 0);
    vec_free(&history->intervals);
}

static void add_scaled(struct cost *sum, const struct cost *part, uint64_t factor) {
    cost_add(sum, &(struct cost){
                      .weight = part->weight * factor,
                      .observations = part->observations,
                      .system = part->system * factor,
                      .sampled = part->sampled * factor,
                      .variance = part->variance * (double)(factor * factor),
                  });
}

static void add_totals(struct selection *sum, const struct selection *part, uint64_t factor) {
    add_scaled(&sum->kept, &part->kept, factor);
    add_scaled(&sum->base, &part->base, factor);
    add_scaled(&sum->whole, &part->whole, factor);
    add_scaled(&sum->doubtful, &part->doubtful, factor);
    for (int state = 0; state < STATE_COUNT; state++)
        add_scaled(&sum->by_state[state], &part->by_state[state], factor);
    for (int reason = 0; reason < TRUNCATION_COUNT; reason++)
        add_scaled(&sum->by_truncation[reason], &part->by_truncation[reason], factor);
}

/* A counter's total is for the whole run, so it says nothing about these intervals. */
static void add_tallies(struct profile_event *sum, const struct profile_event *part) {
    for (int tally = 0; tally < TALLY_COUNT; tally++)
        sum->tallies[tally] += tally == TALLY_TOTAL ? 0 : part->tallies[tally];
}

static void add_interval(struct history *history, struct blend *blend,
                         const struct interval *interval, uint64_t factor) {
    const struct blend_source *source = &interval->source;
    for (size_t i = 0; i < MIN_OF(interval->selections.count, history->selections.count); i++) {
        const struct selection *part = &interval->selections.items[i];
        struct selection *sum = &history->selections.items[i];
        add_totals(sum, part, factor);
        add_tallies(&history->profile->events.items[sum->event - history->profile->events.items],
                    part->event);
        vec_each (cell, &part->cells) {
            struct cell copy = {blend_stack(blend, source, cell->stack),
                                blend_thread(blend, source, cell->thread), cell->cpu, cell->state};
            add_scaled(&copy.cost, &cell->cost, factor);
            vec_push(&sum->cells, copy);
        }
    }
}

/* Without a period, the numbers of samples that views show are the observations. */
static void begin_sum(struct history *history, const struct interval *last) {
    const struct profile *model = last->source.profile;
    struct profile *profile = history->profile = profile_new();
    vec_each (event, &model->events)
        vec_push(&profile->events, (struct profile_event){event->name, event->unit, event->flags, 0,
                                                          event->frequency, event->format});
    vec_each (note, &model->notes)
        vec_push(&profile->notes, *note);
    vec_resize(&profile->segments, 1);
    vec_each (segment, &model->segments)
        vec_each (property, &segment->properties)
            vec_push(&profile->segments.items[0].properties, *property);
    vec_each (selection, &last->selections)
        vec_push(&history->selections,
                 (struct selection){&profile->events.items[selection->event - model->events.items],
                                    .details = selection->details});
}

bool history_sum(struct history *history, struct error *error) {
    end_sum(history);
    const struct interval *last = &vec_last(&history->intervals);
    begin_sum(history, last);
    struct blend blend = {history->profile};
    double weighted_seconds = history->seconds = 0;
    vec_each (interval, &history->intervals) {
        const struct profile *profile = interval->source.profile;
        double factor = round(NEWEST_FACTOR * pow(DECAY, (double)(last - interval)));
        double seconds =
            (double)(MAX_OF(profile->end, profile->start + 1) - profile->start) / SECOND;
        add_interval(history, &blend, interval, (uint64_t)factor);
        history->seconds += seconds;
        weighted_seconds += factor * seconds;
    }
    blend_finish(&blend);
    history->per_second = 1 / weighted_seconds;
    return (history->analysis = analysis_new(history->profile, history->settings, error));
}
