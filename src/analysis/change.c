#include "analysis/change.h"

#include "analysis/interval.h"

#include <math.h>

void measured_add(struct measured *measured, double value) {
    double step = value - measured->mean;
    measured->mean += step / (double)++measured->runs;
    measured->deviations += step * (value - measured->mean);
}

/* The finite series for whole degrees of freedom. */
double student_tail(double t, size_t freedom) {
    double angle = atan(fabs(t) / sqrt((double)freedom)), cosine = cos(angle);
    bool is_odd = freedom % 2;
    double term = is_odd ? cosine : 1, sum = 0;
    for (size_t power = is_odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    double inside = is_odd ? (angle + sin(angle) * sum) / atan2(1, 0) : sin(angle) * sum;
    return fmax(1 - inside, 0);
}

static double student_95(size_t freedom) {
    double low = NORMAL_95, high = 13;
    while (high - low > 1e-5) {
        double middle = (low + high) / 2;
        *(student_tail(middle, freedom) > 0.05 ? &low : &high) = middle;
    }
    return high;
}

static size_t freedom_of(const struct measured sides[SIDE_COUNT]) {
    return sides[BEFORE].runs + sides[AFTER].runs - 2;
}

bool knows_spread(const struct measured sides[SIDE_COUNT]) {
    return freedom_of(sides) > 0;
}

/* How much the mean moves when a run has one more sample. */
static double step_of(const struct measured *side) {
    return side->grain / (double)side->runs;
}

/* How far the true mean may lie above (+1) or below (-1): the score interval of a Poisson count. */
static double reach(const struct measured *side, int direction) {
    double pull = NORMAL_95 * NORMAL_95 * step_of(side);
    return sqrt(pull * side->mean + pull * pull / 4) + direction * pull / 2;
}

static double sampling_chance(const struct measured sides[SIDE_COUNT]) {
    const struct measured *a = &sides[BEFORE], *b = &sides[AFTER];
    double steps = step_of(a) + step_of(b);
    double common =
        (a->mean * (double)a->runs + b->mean * (double)b->runs) / (double)(a->runs + b->runs);
    double distance = fabs(b->mean - a->mean) - steps / 2; /* counts are whole */
    if (distance <= 0)
        return 1;
    return steps > 0 ? erfc(distance / sqrt(2 * common * steps)) : 0;
}

/* Of a side's mean, if runs vary alike on both sides, as those of identical programs do. */
static double pooled_variance(const struct measured sides[SIDE_COUNT], enum side side) {
    return (sides[BEFORE].deviations + sides[AFTER].deviations) / (double)freedom_of(sides) /
           (double)sides[side].runs;
}

static double spread_error(const struct measured sides[SIDE_COUNT]) {
    return sqrt(pooled_variance(sides, BEFORE) + pooled_variance(sides, AFTER));
}

double spread_chance(const struct measured sides[SIDE_COUNT]) {
    double difference = sides[AFTER].mean - sides[BEFORE].mean, error = spread_error(sides);
    return error > 0 ? student_tail(difference / error, freedom_of(sides)) : difference == 0;
}

/* A change must stand out from both sampling error and the spread of the runs. Neither would do
 * alone: the first misses a noisy machine, and a few runs can agree by luck. */
struct change change_between(const struct measured sides[SIDE_COUNT]) {
    const struct measured *a = &sides[BEFORE], *b = &sides[AFTER];
    double difference = b->mean - a->mean;
    struct change change = {
        .before = a->mean,
        .after = b->mean,
        .low = difference - hypot(reach(b, -1), reach(a, +1)),
        .high = difference + hypot(reach(b, +1), reach(a, -1)),
        .chance = sampling_chance(sides),
    };
    if (!knows_spread(sides))
        return change;
    double margin = student_95(freedom_of(sides)) * spread_error(sides);
    change.low = fmin(change.low, difference - margin);
    change.high = fmax(change.high, difference + margin);
    change.chance = fmax(change.chance, spread_chance(sides));
    return change;
}

/* Widens the interval to take in Fieller's, for means whose margins have these squares. */
static void widen_ratio(double a, double b, double a_square, double b_square, double *low,
                        double *high) {
    double divisor = a * a - a_square;
    double root = sqrt(fmax(a * a * b * b - divisor * (b * b - b_square), 0));
    /* This form of the lower end also holds where the divisor is not positive. */
    *low =
        fmin(*low, b * b > b_square && a * b + root > 0 ? (b * b - b_square) / (a * b + root) : 0);
    *high = fmax(*high, divisor > 0 ? (a * b + root) / divisor : INFINITY);
}

static double spread_variance(const struct measured sides[SIDE_COUNT], enum side side) {
    size_t runs = sides[side].runs;
    return runs == sides[!side].runs ? sides[side].deviations / (double)(runs * (runs - 1))
                                     : pooled_variance(sides, side);
}

void ratio_interval(const struct measured sides[SIDE_COUNT], double *low, double *high) {
    const struct measured *a = &sides[BEFORE], *b = &sides[AFTER];
    double square = NORMAL_95 * NORMAL_95;
    *low = INFINITY;
    *high = 0;
    widen_ratio(a->mean, b->mean, square * step_of(a) * fmax(a->mean, step_of(a)),
                square * step_of(b) * fmax(b->mean, step_of(b)), low, high);
    if (!knows_spread(sides))
        return;
    square = pow(student_95(freedom_of(sides)), 2);
    widen_ratio(a->mean, b->mean, square * spread_variance(sides, BEFORE),
                square * spread_variance(sides, AFTER), low, high);
}
