#include "view/flame/entries.h"

enum { TICK_LIMIT = 2500, TRACK_LIMIT = 100 };

struct gathering {
    const struct analysis *analysis;
    const struct selection *selection;
    struct flame_timeline *timeline;
    uint32_t *tracks; /* for each of the profile's threads that stands for its namesakes */
    /* A group is a node, a track and a state. */
    struct map group_of_cell, entry_of_tick;
    struct intern_table groups;
};

struct group {
    uint32_t node, track, state;
};

/* The shortest of 1, 2, 5, 10, ... nanoseconds that is long enough. */
static uint64_t tick_for(uint64_t duration) {
    uint64_t tick = 1;
    for (int step = 0; duration / tick >= TICK_LIMIT; step++)
        tick = step % 3 == 1 ? tick / 2 * 5 : tick * 2;
    return tick;
}

static int busiest_first(const void *left, const void *right) {
    const struct flame_track *a = left, *b = right;
    if (a->running != b->running)
        return ORDER_OF(b->running, a->running);
    return a->weight != b->weight ? ORDER_OF(b->weight, a->weight) : ORDER_OF(a->thread, b->thread);
}

static void list_tracks(struct gathering *gathering) {
    struct flame_timeline *timeline = gathering->timeline;
    vec_each (cell, &gathering->selection->cells) {
        uint32_t thread = gathering->analysis->threads[cell->thread].thread;
        if (!gathering->tracks[thread]) {
            vec_push(&timeline->tracks, (struct flame_track){thread});
            gathering->tracks[thread] = (uint32_t)timeline->tracks.count;
        }
        struct flame_track *track = &timeline->tracks.items[gathering->tracks[thread] - 1];
        track->weight += cell->cost.weight;
        track->running += cell->state == STATE_RUNNING ? cell->cost.weight : 0;
    }
    vec_sort(&timeline->tracks, busiest_first);
    for (uint32_t i = 0; i < timeline->tracks.count; i++)
        gathering->tracks[timeline->tracks.items[i].thread] = MIN_OF(i, TRACK_LIMIT - 1);
    if (timeline->tracks.count > TRACK_LIMIT) {
        timeline->tracks.items[TRACK_LIMIT - 1].others =
            (uint32_t)timeline->tracks.count - (TRACK_LIMIT - 1);
        timeline->tracks.count = TRACK_LIMIT;
    }
}

static uint64_t cell_key(uint32_t stack, uint32_t thread, enum thread_state state) {
    return map_pair(stack, thread * STATE_COUNT + state);
}

static void list_groups(struct gathering *gathering, const uint32_t *leaves) {
    const cell_vec *cells = &gathering->selection->cells;
    vec_each (cell, cells) {
        struct group group = {leaves[cell - cells->items],
                              gathering->tracks[gathering->analysis->threads[cell->thread].thread],
                              cell->state};
        map_put(&gathering->group_of_cell, cell_key(cell->stack, cell->thread, cell->state),
                intern_bytes(&gathering->groups, &group, sizeof group));
    }
}

static bool lasts(const struct profile_event *event, const struct profile_sample *sample) {
    return event->flags & EVENT_WALL && (sample->exact || sample->state != STATE_RUNNING);
}

static void gather(void *context, const struct profile_sample *sample) {
    struct gathering *gathering = context;
    struct flame_timeline *timeline = gathering->timeline;
    const struct profile_event *event = &gathering->analysis->profile->events.items[sample->event];
    uint32_t group_id = (uint32_t)map_get(&gathering->group_of_cell,
                                          cell_key(sample->stack, sample->thread, sample->state));
    if (event != gathering->selection->event || !group_id)
        return;
    const struct group *group = intern_key(&gathering->groups, group_id).bytes;
    struct flame_entry entry = {0, group->node, group->track, sample->state};
    if (timeline->tick) {
        uint64_t time = sample->time - MIN_OF(sample->time, gathering->analysis->span.start);
        entry.tick = (uint32_t)MIN_OF(time / timeline->tick, timeline->ticks - 1);
        if (lasts(event, sample) && time % timeline->tick + sample->weight > timeline->tick)
            entry.offset = time % timeline->tick + 1;
    }
    uint64_t number = timeline->entries.count + 1;
    if (!entry.offset)
        number = map_get_or_put(&gathering->entry_of_tick, map_pair(entry.tick, group_id), number);
    if (number > timeline->entries.count)
        vec_push(&timeline->entries, entry);
    struct cost cost = cost_of_sample(sample);
    cost_add(&timeline->entries.items[number - 1].cost, &cost);
}

struct flame_timeline flame_timeline_gather(const struct analysis *analysis,
                                            const struct selection *selection,
                                            const uint32_t *leaves) {
    uint64_t duration = analysis->span.end - analysis->span.start;
    struct flame_timeline timeline = {duration ? tick_for(duration) : 0, 1};
    if (duration)
        timeline.ticks = (uint32_t)(duration / timeline.tick + 1);
    struct gathering gathering = {analysis, selection, &timeline,
                                  xcalloc(analysis->profile->threads.count + 1, sizeof(uint32_t))};
    list_tracks(&gathering);
    list_groups(&gathering, leaves);
    analysis_scan(analysis, gather, &gathering);
    map_free(&gathering.group_of_cell);
    map_free(&gathering.entry_of_tick);
    intern_table_free(&gathering.groups);
    free(gathering.tracks);
    return timeline;
}

void flame_timeline_free(struct flame_timeline *timeline) {
    vec_free(&timeline->tracks);
    vec_free(&timeline->entries);
}
