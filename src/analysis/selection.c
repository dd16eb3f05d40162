#include "analysis/selection.h"

#include "analysis/filter.h"

#include <math.h>

struct gathered_cell {
    struct cell cell;
    uint32_t event;
    bool kept;
};

/* A large profile's cells do not fit the cache. Costs are added in batches, so that the waits for
 * their memory overlap. */
enum { BATCH_SIZE = 64 };

struct addition {
    uint64_t key;
    uint32_t cell;
    struct gathered_cell value;
};

/* Most samples are one period of the first event's user time, and it costs far less to count them.
 * A stack's first goes the usual way, and makes its cell. */
struct plain_counts {
    /* By stack. NULL if more than the stack sets cells apart. */
    uint8_t *recent; /* 0 until it has a cell, then one more than the count; small, for the cache */
    uint64_t *earlier;
};

struct gathering {
    const struct analysis *analysis;
    unsigned details;
    bool filtered;
    struct map places, groups;
    struct map ids; /* by group and stack */
    VEC(struct gathered_cell) cells;
    struct addition batch[BATCH_SIZE];
    size_t batched;
    struct plain_counts plain;
    uint64_t kept_weight; /* of the current sample */
    bool kept_any;
};

/* A number above 0 for each distinct key. */
static uint32_t number_of(struct map *numbers, uint64_t key) {
    uint64_t number = map_get(numbers, key);
    return (uint32_t)(number ? number : map_get_or_put(numbers, key, numbers->count + 1));
}

/* What sets a sample's cell apart, besides its stack. */
static uint32_t group_of(struct gathering *gathering, const struct profile_sample *sample,
                         bool kept) {
    uint32_t kind = (sample->event * STATE_COUNT + sample->state) * 2 + kept;
    if (!gathering->details)
        return kind;
    uint32_t thread = kept && gathering->details & DETAIL_THREAD ? sample->thread : 0;
    uint32_t cpu = kept && gathering->details & DETAIL_CPU ? (uint32_t)sample->cpu : 0;
    return number_of(&gathering->groups,
                     map_pair(kind, number_of(&gathering->places, map_pair(thread, cpu))));
}

static void find_cell(struct gathering *gathering, struct addition *addition) {
    uint64_t id = map_get(&gathering->ids, addition->key);
    if (!id) {
        vec_push(&gathering->cells, addition->value);
        vec_last(&gathering->cells).cell.cost = (struct cost){0};
        map_put(&gathering->ids, addition->key, id = gathering->cells.count);
    }
    addition->cell = (uint32_t)id - 1;
    const struct cost *cost = &gathering->cells.items[addition->cell].cell.cost;
    __builtin_prefetch(&cost->weight);
    __builtin_prefetch(&cost->variance);
}

static void add_batch(struct gathering *gathering) {
    struct addition *batch = gathering->batch;
    for (size_t i = 0; i < gathering->batched; i++)
        find_cell(gathering, &batch[i]);
    for (size_t i = 0; i < gathering->batched; i++)
        cost_add(&gathering->cells.items[batch[i].cell].cell.cost, &batch[i].value.cell.cost);
    gathering->batched = 0;
}

static inline void add_cost(struct gathering *gathering, const struct profile_sample *sample,
                            bool kept, struct cost cost) {
    uint64_t key = map_pair(group_of(gathering, sample, kept), sample->stack);
    if (gathering->ids.count)
        __builtin_prefetch(&gathering->ids.entries[map_home(&gathering->ids, key)]);
    struct addition *addition = &gathering->batch[gathering->batched++];
    addition->key = key;
    addition->value = (struct gathered_cell){
        {sample->stack, sample->thread, sample->cpu, sample->state, cost}, sample->event, kept};
    if (gathering->batched == BATCH_SIZE)
        add_batch(gathering);
}

static void note_kept_piece(void *context, const struct profile_sample *piece) {
    struct gathering *gathering = context;
    gathering->kept_weight += piece->weight;
    gathering->kept_any = true;
}

static void gather_filtered(struct gathering *gathering, const struct profile_sample *sample) {
    struct cost rest = cost_of_sample(sample);
    gathering->kept_weight = 0;
    gathering->kept_any = false;
    filter_sample(gathering->analysis, sample, note_kept_piece, gathering);
    if (gathering->kept_any) {
        struct profile_sample piece = *sample;
        piece.weight = gathering->kept_weight;
        struct cost kept = cost_of_sample(&piece);
        add_cost(gathering, sample, true, kept);
        cost_subtract(&rest, &kept);
    }
    if (rest.weight || rest.observations)
        add_cost(gathering, sample, false, rest);
}

static bool is_plain(const struct gathering *gathering, const struct profile_sample *sample) {
    return sample->weight == gathering->analysis->profile->events.items[0].period &&
           !sample->event && sample->observations == 1 && !sample->exact &&
           sample->mode == MODE_USER && sample->state == STATE_RUNNING;
}

static bool count_plain(struct plain_counts *plain, uint32_t stack) {
    uint8_t recent = plain->recent[stack];
    if (recent == UINT8_MAX) {
        plain->earlier[stack] += recent - 1;
        recent = 1;
    }
    plain->recent[stack] = recent + 1;
    return recent;
}

static void add_plain_counts(struct gathering *gathering) {
    struct plain_counts *plain = &gathering->plain;
    vec_each (gathered, &gathering->cells) {
        struct cell *cell = &gathered->cell;
        if (gathered->event || cell->state != STATE_RUNNING || !plain->recent[cell->stack])
            continue;
        uint64_t period = gathering->analysis->profile->events.items[0].period;
        uint64_t count = plain->earlier[cell->stack] + plain->recent[cell->stack] - 1;
        uint64_t weight = count * period;
        cost_add(&cell->cost, &(struct cost){weight, count, .sampled = weight,
                                             .variance = (double)weight * (double)period});
    }
    free(plain->recent);
    free(plain->earlier);
}

static void gather_sample(void *context, const struct profile_sample *sample) {
    struct gathering *gathering = context;
    if (gathering->plain.recent && is_plain(gathering, sample) &&
        count_plain(&gathering->plain, sample->stack))
        return;
    if (gathering->filtered)
        gather_filtered(gathering, sample);
    else
        add_cost(gathering, sample, true, cost_of_sample(sample));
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
    if (!gathering.details && !gathering.filtered) {
        gathering.plain.recent = xcalloc(profile->stacks.count, sizeof(uint8_t));
        gathering.plain.earlier = xcalloc(profile->stacks.count, sizeof(uint64_t));
    }
    profile_scan(profile, gather_sample, &gathering);
    add_batch(&gathering);
    if (gathering.plain.recent)
        add_plain_counts(&gathering);
    map_free(&gathering.ids);
    map_free(&gathering.places);
    map_free(&gathering.groups);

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
