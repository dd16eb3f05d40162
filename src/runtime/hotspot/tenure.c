#include "runtime/hotspot/tenure.h"

enum { READING_LIMIT = 4096 };

void turnover_add(struct turnover *turnover, uint64_t count, uint64_t before, uint64_t after) {
    if (turnover->readings.count && vec_last(&turnover->readings).count == count) {
        vec_last(&turnover->readings).last = before;
        return;
    }
    /* The oldest stays, as a lower bound for any time. */
    if (turnover->readings.count == READING_LIMIT)
        vec_remove(&turnover->readings, 1, READING_LIMIT / 2);
    vec_push(&turnover->readings, (struct count_reading){count, after, before});
}

uint64_t turnover_count(const struct turnover *turnover) {
    return turnover->readings.count ? vec_last(&turnover->readings).count : 0;
}

bool turnover_was_read_since(const struct turnover *turnover, uint64_t time) {
    return turnover->readings.count && vec_last(&turnover->readings).last >= time;
}

struct moment turnover_moment(const struct turnover *turnover, uint64_t time) {
    struct moment moment = {time, 0, turnover_count(turnover), turnover->step};
    for (size_t i = turnover->readings.count; i-- > 0;) {
        const struct count_reading *reading = &turnover->readings.items[i];
        if (reading->last >= time)
            moment.high = reading->count;
        if (reading->first <= time) {
            moment.low = reading->count;
            break;
        }
    }
    return moment;
}

void turnover_free(struct turnover *turnover) {
    vec_free(&turnover->readings);
}

struct tenure tenure_begin(uint64_t now, uint64_t count) {
    return (struct tenure){now, now, count};
}

bool tenure_covers(struct tenure *tenure, const struct moment *moment) {
    uint64_t safe_below = moment->low + moment->step;
    if (moment->time < tenure->since) {
        if (tenure->count_at_read >= safe_below)
            return false;
        tenure->since = moment->time;
    } else if (moment->time > tenure->until && moment->high >= tenure->freed_from) {
        return false;
    }
    tenure->freed_from = MAX_OF(tenure->freed_from, safe_below);
    return true;
}
