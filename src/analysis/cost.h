/* Sums of samples, with what it takes to say how sure a share of them is. */
#ifndef PERCH_ANALYSIS_COST_H
#define PERCH_ANALYSIS_COST_H

#include "profile/profile.h"

#include <math.h>

/* A zeroed cost is nothing. Weights are in the event's unit. */
struct cost {
    uint64_t weight;
    uint64_t observations;
    uint64_t system;  /* the part of the weight that ran in the kernel or in an interrupt */
    uint64_t sampled; /* the part of the weight that is an estimate; the rest is exact */
    double variance;  /* of the weight: the sum of each sampled observation's weight, squared */
};

static inline struct cost cost_of_sample(const struct profile_sample *sample) {
    bool in_system = sample->state == STATE_RUNNING &&
                     (sample->mode == MODE_SYSTEM || sample->mode == MODE_INTERRUPT);
    double weight = (double)sample->weight;
    double each = sample->observations == 1 ? weight : weight / (double)sample->observations;
    return (struct cost){
        .weight = sample->weight,
        .observations = sample->observations,
        .system = in_system ? sample->weight : 0,
        .sampled = sample->exact ? 0 : sample->weight,
        .variance = sample->exact ? 0 : weight * each,
    };
}

static inline void cost_add(struct cost *sum, const struct cost *part) {
    sum->weight += part->weight;
    sum->observations += part->observations;
    sum->system += part->system;
    sum->sampled += part->sampled;
    sum->variance += part->variance;
}

static inline void cost_subtract(struct cost *sum, const struct cost *part) {
    sum->weight -= part->weight;
    sum->observations -= part->observations;
    sum->system -= part->system;
    sum->sampled -= part->sampled;
    sum->variance -= part->variance;
}

/* The number of samples that outputs show: one that stands for n periods counts n. */
static inline double cost_samples(const struct cost *cost, const struct profile_event *event) {
    return profile_event_samples(event, cost->weight, cost->observations);
}

/* Adds `part` to `sum`, and gives its number of samples as a whole number. Waits are no whole
 * number of periods; rounding the running sum keeps the total right. */
static inline uint64_t cost_add_rounded(struct cost *sum, const struct cost *part,
                                        const struct profile_event *event) {
    double before = round(cost_samples(sum, event));
    cost_add(sum, part);
    return (uint64_t)fmin(fmax(round(cost_samples(sum, event)) - before, 0), 1e19);
}

static inline double percent_of(double part, double whole) {
    return whole > 0 ? 100 * part / whole : 0;
}

static inline double cost_percent(const struct cost *part, const struct cost *whole) {
    return percent_of((double)part->weight, (double)whole->weight);
}

#endif
