#include "analysis/selection.h"

#include "analysis/filter.h"
#include "base/prefetch.h"

#include <math.h>

struct gathered_cell {
    struct cell cell;
    uint32_t group;
    uint16_t event; /* a profile has a few thousand at most */
    bool kept;
};

/* Most samples are plain: one period of user time. To count them costs far less than to find their
 * cells. A stack's counter serves the first group that has one, and is small, for the cache. */
struct plain_counter {
    uint8_t group; /* 0 while it is free */
    uint8_t count;
};

/* The group that a thread's last sample had. */
struct known_group {
    uint64_t kind_and_cpu;
    uint32_t group;
};

struct addition {
    struct gathered_cell value;
    uint32_t cell;
};

struct gathering {
    const struct analysis *analysis;
    unsigned details;
    bool filtered;
    struct map places, groups;
    struct known_group *known_groups; /* by thread */
    struct plain_counter *counters;   /* by stack */
    struct map ids;                   /* by group and stack */
    VEC(struct gathered_cell) cells;
    VEC(struct addition) additions; /* of the current batch */
};

/* What the filters keep of a sample. */
struct kept_part {
    uint64_t weight;
    bool any;
};

/* A number above 0 for each distinct key. */
static uint32_t number_of(struct map *numbers, uint64_t key) {
    return (uint32_t)map_get_or_put(numbers, key, numbers->count + 1);
}

/* What sets a sample's cell apart, besides its stack. */
static inline uint32_t group_of(struct gathering *gathering, const struct profile_sample *sample,
                                bool kept) {
    uint32_t kind = (sample->event * STATE_COUNT + sample->state) * 2 + kept;
    if (!gathering->details)
        return kind + 1;
    uint32_t thread = kept && gathering->details & DETAIL_THREAD ? sample->thread : 0;
    uint32_t cpu = kept && gathering->details & DETAIL_CPU ? (uint32_t)sample->cpu : 0;
    struct known_group *known = &gathering->known_groups[sample->thread];
    if (!known->group || known->kind_and_cpu != map_pair(kind, cpu)) {
        uint32_t place = number_of(&gathering->places, map_pair(thread, cpu));
        *known = (struct known_group){map_pair(kind, cpu),
                                      number_of(&gathering->groups, map_pair(kind, place))};
    }
    return known->group;
}

static uint64_t key_of(const struct gathered_cell *gathered) {
    return map_pair(gathered->group, gathered->cell.stack);
}

static void plan_addition(struct gathering *gathering, const struct profile_sample *sample,
                          bool kept, struct cost cost) {
    struct gathered_cell value = {{sample->stack, sample->thread, sample->cpu, sample->state, cost},
                                  group_of(gathering, sample, kept),
                                  (uint16_t)sample->event,
                                  kept};
    map_prefetch(&gathering->ids, key_of(&value));
    vec_push(&gathering->additions, (struct addition){value});
}

static uint32_t cell_for(struct gathering *gathering, const struct gathered_cell *value) {
    size_t id = map_get_or_put(&gathering->ids, key_of(value), gathering->cells.count + 1) - 1;
    if (id == gathering->cells.count) {
        vec_push(&gathering->cells, *value);
        vec_last(&gathering->cells).cell.cost = (struct cost){0};
    }
    return (uint32_t)id;
}

static void make_additions(struct gathering *gathering) {
    vec_each (addition, &gathering->additions) {
        addition->cell = cell_for(gathering, &addition->value);
        PREFETCH(&gathering->cells.items[addition->cell].cell.cost);
    }
    vec_each (addition, &gathering->additions)
        cost_add(&gathering->cells.items[addition->cell].cell.cost, &addition->value.cell.cost);
    gathering->additions.count = 0;
}

static bool is_plain(const struct profile_event *events, const struct profile_sample *sample) {
    return sample->weight == events[sample->event].period && sample->observations == 1 &&
           !sample->exact && sample->mode == MODE_USER;
}

static struct cost plain_cost(uint64_t period, uint64_t count) {
    uint64_t weight = count * period;
    return (struct cost){weight, count, .sampled = weight,
                         .variance = (double)weight * (double)period};
}

/* The sample that takes a counter is not counted, as it has to make its cell. */
static inline void gather_plain(struct gathering *gathering, const struct profile_sample *sample,
                                bool kept) {
    struct plain_counter *counter = &gathering->counters[sample->stack];
    uint32_t group = group_of(gathering, sample, kept);
    uint64_t count = 1;
    if (counter->group == group) {
        if (++counter->count)
            return;
        count = UINT8_MAX + 1;
    } else if (!counter->group && group <= UINT8_MAX) {
        counter->group = (uint8_t)group;
    }
    plan_addition(gathering, sample, kept, plain_cost(sample->weight, count));
}

static void empty_counters(struct gathering *gathering) {
    vec_each (gathered, &gathering->cells) {
        struct plain_counter counter = gathering->counters[gathered->cell.stack];
        uint64_t period = gathering->analysis->profile->events.items[gathered->event].period;
        struct cost cost = plain_cost(period, counter.group == gathered->group ? counter.count : 0);
        cost_add(&gathered->cell.cost, &cost);
    }
}

static void note_kept_piece(void *context, const struct profile_sample *piece) {
    struct kept_part *part = context;
    part->weight += piece->weight;
    part->any = true;
}

static struct kept_part kept_part_of(const struct analysis *analysis,
                                     const struct profile_sample *sample) {
    struct kept_part part = {0};
    filter_sample(analysis, sample, note_kept_piece, &part);
    return part;
}

/* For a wait of which the filters keep only some. */
static void gather_split(struct gathering *gathering, const struct profile_sample *sample,
                         uint64_t kept_weight) {
    struct profile_sample piece = *sample;
    piece.weight = kept_weight;
    struct cost kept = cost_of_sample(&piece), rest = cost_of_sample(sample);
    cost_subtract(&rest, &kept);
    plan_addition(gathering, sample, true, kept);
    plan_addition(gathering, sample, false, rest);
}

/* A large profile's counters and cells do not fit the cache. Cells are looked up only at the end of
 * a batch, so that the waits for their memory overlap. */
static void gather_batch(void *context, const struct profile_sample *samples, size_t count) {
    struct gathering *gathering = context;
    const struct profile_event *events = gathering->analysis->profile->events.items;
    for (size_t i = 0; i < MIN_OF(count, (size_t)PREFETCH_DISTANCE); i++)
        prefetch(&gathering->counters[samples[i].stack]);
    for (size_t i = 0; i < count; i++) {
        const struct profile_sample *sample = &samples[i];
        if (i + PREFETCH_DISTANCE < count)
            prefetch(&gathering->counters[sample[PREFETCH_DISTANCE].stack]);
        struct kept_part part = gathering->filtered ? kept_part_of(gathering->analysis, sample)
                                                    : (struct kept_part){sample->weight, true};
        if (part.any && part.weight != sample->weight)
            gather_split(gathering, sample, part.weight);
        else if (is_plain(events, sample))
            gather_plain(gathering, sample, part.any);
        else
            plan_addition(gathering, sample, part.any, cost_of_sample(sample));
    }
    make_additions(gathering);
}

static void gather_cells(struct gathering *gathering) {
    struct profile *profile = gathering->analysis->profile;
    gathering->known_groups = xcalloc(profile->threads.count, sizeof *gathering->known_groups);
    gathering->counters = xcalloc(profile->stacks.count, sizeof *gathering->counters);
    profile_scan_batches(profile, gather_batch, gathering);
    empty_counters(gathering);
    free(gathering->known_groups);
    free(gathering->counters);
    vec_free(&gathering->additions);
    map_free(&gathering->ids);
    map_free(&gathering->places);
    map_free(&gathering->groups);
}

static bool has_doubts(const struct profile *profile) {
    vec_each (function, &profile->functions)
        if (function->flags & FUNCTION_DOUBTFUL)
            return true;
    return false;
}

/* Callers count too: a script's function is often not the leaf. */
static bool is_doubtful(const struct profile *profile, uint32_t stack) {
    for (; stack; stack = profile->stacks.items[stack].callers) {
        const struct profile_frame *frame =
            &profile->frames.items[profile->stacks.items[stack].frame];
        uint32_t function = frame->places[frame->place_count - 1].function;
        if (profile->functions.items[function].flags & FUNCTION_DOUBTFUL)
            return true;
    }
    return false;
}

static void select_cell(const struct analysis *analysis, const struct gathered_cell *gathered,
                        bool doubts, struct selection *selection) {
    const struct cell *cell = &gathered->cell;
    enum truncation truncation = analysis->profile->stacks.items[cell->stack].truncation;
    cost_add(&selection->whole, &cell->cost);
    cost_add(&selection->by_state[cell->state], &cell->cost);
    cost_add(&selection->by_truncation[truncation], &cell->cost);
    if (doubts && is_doubtful(analysis->profile, cell->stack))
        cost_add(&selection->doubtful, &cell->cost);
    if (gathered->kept && analysis->shape.kept[cell->stack]) {
        cost_add(&selection->kept, &cell->cost);
        vec_push(&selection->cells, *cell);
    }
}

static unsigned details_of_roots(const struct root_frames *by) {
    for (size_t i = 0; i < by->count; i++)
        if (by->items[i] != ROOT_STATE)
            return DETAIL_THREAD;
    return 0;
}

void selections_gather(const struct analysis *analysis, unsigned details,
                       selection_vec *selections) {
    struct profile *profile = analysis->profile;
    struct gathering gathering = {analysis, details | details_of_roots(&analysis->settings->by),
                                  settings_filter_samples(analysis->settings)};
    gather_cells(&gathering);

    struct selection *all = xcalloc(profile->events.count + 1, sizeof *all);
    bool doubts = has_doubts(profile);
    vec_each (cell, &gathering.cells)
        select_cell(analysis, cell, doubts, &all[cell->event]);
    for (uint32_t event = 0; event < profile->events.count; event++) {
        all[event].event = &profile->events.items[event];
        all[event].details = gathering.details;
        all[event].base = analysis->settings->relative ? all[event].kept : all[event].whole;
        if (analysis_keeps_event(analysis, event))
            vec_push(selections, all[event]);
        else
            vec_free(&all[event].cells);
    }
    free(all);
    vec_free(&gathering.cells);
}

void selections_free(selection_vec *selections) {
    vec_each (selection, selections)
        vec_free(&selection->cells);
    vec_free(selections);
}

const struct selection *selections_main(const selection_vec *selections) {
    vec_each (selection, selections)
        if (selection->cells.count)
            return selection;
    return selections->count ? &selections->items[0] : NULL;
}

struct cost selection_truncated(const struct selection *selection) {
    struct cost truncated = selection->whole;
    cost_subtract(&truncated, &selection->by_truncation[TRUNCATION_NONE]);
    return truncated;
}

uint64_t selection_unseen(const struct selection *selection) {
    uint64_t total = selection->event->tallies[TALLY_TOTAL];
    /* Of real time, a counter knows only the part on a CPU. */
    uint64_t seen = selection->event->flags & EVENT_WALL ? selection->by_state[STATE_RUNNING].weight
                                                         : selection->whole.weight;
    return total > seen ? total - seen : 0;
}

double selection_unseen_percent(const struct selection *selection) {
    uint64_t total = selection->event->tallies[TALLY_TOTAL];
    return total ? percent_of((double)selection_unseen(selection), (double)total) : NAN;
}
