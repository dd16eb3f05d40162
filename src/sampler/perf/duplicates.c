/* Of two events that sample one thread for one channel, the first to be heard from counts. */
#include "sampler/perf/state.h"

static uint64_t stream_key(const struct perf_sampler *self, uint32_t tid, int cpu,
                           const struct channel *channel) {
    uint32_t index = (uint32_t)(channel - self->channels.items);
    return map_pair(tid, (uint32_t)cpu * (uint32_t)self->channels.count + index);
}

bool duplicates_has_other(const struct perf_sampler *self, const struct raw_event *sample,
                          const struct channel *channel, uint64_t id) {
    uint64_t key = stream_key(self, sample->tid, sample->cpu, channel);
    uint64_t first = map_get(&self->duplicates.ids, key);
    return first && first != id;
}

bool duplicates_drop(struct perf_sampler *self, const struct raw_event *sample,
                     const struct channel *channel, uint64_t id) {
    if (!self->duplicates.possible)
        return false;
    uint64_t key = stream_key(self, sample->tid, sample->cpu, channel);
    if (map_get_or_put(&self->duplicates.ids, key, id) != id)
        return true;
    map_put(&self->duplicates.times, key, sample->time);
    return false;
}

void duplicates_vacate(struct perf_sampler *self, const struct raw_event *event) {
    if (self->duplicates.possible && !self->attaching)
        vec_push(&self->duplicates.vacancies,
                 (struct vacancy){event->tid, event->kind == RAW_EXIT ? UINT64_MAX : event->time});
}

/* A stream that the new owner has used stays: the second copy of its last sample may not have
 * reached the ring yet. */
static void forget_stream(struct duplicates *duplicates, uint64_t key, uint64_t vacated) {
    if (map_get(&duplicates->times, key) > vacated)
        return;
    map_remove(&duplicates->ids, key);
    map_remove(&duplicates->times, key);
}

void duplicates_forget_vacated(struct perf_sampler *self) {
    struct duplicates *duplicates = &self->duplicates;
    vec_each (vacancy, &duplicates->vacancies)
        vec_each (channel, &self->channels)
            vec_each (rings, &self->rings)
                forget_stream(duplicates, stream_key(self, vacancy->tid, rings->cpu, channel),
                              vacancy->time);
    duplicates->vacancies.count = 0;
}

void duplicates_free(struct duplicates *duplicates) {
    map_free(&duplicates->ids);
    map_free(&duplicates->times);
    vec_free(&duplicates->vacancies);
}
