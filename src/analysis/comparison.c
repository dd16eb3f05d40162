#include "analysis/comparison.h"

#include "analysis/matching.h"
#include "analysis/speed.h"

#include <math.h>

enum { NOTABLE_UNSEEN_PERCENT = 1 };

/* A cost over all runs. */
struct series {
    struct measured sides[SIDE_COUNT];
    double variance[SIDE_COUNT]; /* from sampling, summed over the runs */
    struct cost pending;         /* in the current run */
};

struct comparing {
    struct comparison *result;
    struct matching matching;
    VEC(struct series) functions;     /* as the result's rows */
    struct series total, shown_total; /* as measured, and in the rows' unit */
    bool counts_unseen;
};

/* Exact counts are certain once several runs show their spread. Otherwise what is exact is taken as
 * sampled, or a wait would be flagged for lasting a microsecond longer. */
static double variance_of(const struct comparing *comparing, const struct run *run,
                          const struct cost *cost) {
    if (comparing->result->knows_spread && run->event.unit != UNIT_NANOSECONDS)
        return cost->variance;
    return cost->variance +
           (double)(cost->weight - cost->sampled) * fmax((double)run->event.period, 1);
}

static void end_run(const struct comparing *comparing, const struct run *run, enum side side,
                    double scale, struct series *series) {
    measured_add(&series->sides[side], scale * (double)series->pending.weight);
    series->variance[side] += scale * scale * variance_of(comparing, run, &series->pending);
    series->pending = (struct cost){0};
}

static void add_cost(struct comparing *comparing, uint32_t id, const struct cost *cost) {
    cost_add(&comparing->functions.items[id].pending, cost);
    cost_add(&comparing->total.pending, cost);
}

static double grain_of_run(const struct run *run) {
    double grain = run->total.sampled ? run->total.variance / (double)run->total.sampled : 0;
    return fmax(grain, (double)run->event.period);
}

static void add_run(struct comparing *comparing, const struct run *run, enum side side,
                    double factor) {
    vec_each (function, &run->functions)
        add_cost(comparing, matching_find(&comparing->matching, run, function).id, &function->self);
    if (comparing->counts_unseen) {
        struct cost unseen = {.weight = run->unseen,
                              .sampled = run->unseen,
                              .variance = (double)run->unseen * grain_of_run(run)};
        add_cost(comparing, (uint32_t)comparing->functions.count - 1, &unseen);
    }
    comparing->shown_total.pending = comparing->total.pending;
    double scale = comparing->result->of_shares
                       ? percent_of(1, (double)comparing->total.pending.weight)
                       : factor;
    vec_each (series, &comparing->functions)
        end_run(comparing, run, side, scale, series);
    end_run(comparing, run, side, scale, &comparing->shown_total);
    end_run(comparing, run, side, 1, &comparing->total);
    comparing->result->duration[side] +=
        (double)run->duration / (double)comparing->result->runs[side];
}

static void list_rows(struct comparing *comparing, const run_vec *runs) {
    struct comparison *result = comparing->result;
    vec_each (run, runs) {
        vec_each (function, &run->functions) {
            struct match match = matching_find(&comparing->matching, run, function);
            if (match.id == result->rows.count)
                vec_push(&result->rows,
                         (struct compared_row){match.name, match.qualifier,
                                               run->modules.items[function->module].name,
                                               function->kind});
        }
        comparing->counts_unseen |=
            percent_of((double)run->unseen, (double)run->unseen + (double)run->total.weight) >=
            NOTABLE_UNSEEN_PERCENT;
    }
}

static double grain_of(const struct series *series, enum side side) {
    double sum = series->sides[side].mean * (double)series->sides[side].runs;
    return sum > 0 ? series->variance[side] / sum : 0;
}

/* Where a function has few samples or none, those of the whole run tell what one weighs. */
static void set_grains(struct series *series, const struct series *whole, double factor) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        double usual = whole->sides[side].mean > 0 ? grain_of(whole, side) : grain_of(whole, !side);
        series->sides[side].grain = factor * fmax(grain_of(series, side), usual);
    }
}

static double sum_of_means(const struct series *series) {
    return series->sides[BEFORE].mean + series->sides[AFTER].mean;
}

/* The chance of a false alarm is shared out among the functions: half evenly, and half by their
 * cost on both sides together, which says nothing of whether they changed. */
static void judge_rows(struct comparing *comparing) {
    size_t count = comparing->functions.count;
    for (size_t i = 0; i < count; i++) {
        struct series *series = &comparing->functions.items[i];
        double share =
            percent_of(sum_of_means(series), sum_of_means(&comparing->shown_total)) / 100;
        set_grains(series, &comparing->shown_total,
                   comparing->result->of_shares ? fmax(1 - share, 0.01) : 1);
        struct change *change = &comparing->result->rows.items[i].change;
        *change = change_between(series->sides);
        change->significant =
            change->chance < FUNCTIONS_ALARM_CHANCE * (1 / (double)count + share) / 2;
    }
}

static void judge_total(struct comparing *comparing) {
    struct comparison *result = comparing->result;
    struct change *total = &result->total;
    set_grains(&comparing->total, &comparing->total, 1);
    *total = change_between(comparing->total.sides);
    total->significant = total->chance < TOTAL_ALARM_CHANCE;
    double low, high;
    ratio_interval(comparing->total.sides, &low, &high);
    result->percent = total->before > 0  ? 100 * (total->after / total->before - 1)
                      : total->after > 0 ? INFINITY
                                         : 0;
    result->percent_low = 100 * (low - 1);
    result->percent_high = 100 * (high - 1);
}

static int compare_rows(const void *left, const void *right) {
    const struct compared_row *a = left, *b = right;
    double a_size = fabs(a->change.after - a->change.before);
    double b_size = fabs(b->change.after - b->change.before);
    if (a->change.significant != b->change.significant)
        return a->change.significant ? -1 : 1;
    return a_size != b_size ? ORDER_OF(b_size, a_size) : strcmp(a->name, b->name);
}

static void steady_runs(struct comparing *comparing, const run_vec sides[SIDE_COUNT],
                        double *factors) {
    size_t runs = sides[BEFORE].count + sides[AFTER].count, functions = comparing->functions.count;
    double *costs = xcalloc(runs * functions + 1, sizeof *costs), *next = costs;
    struct cost_matrix matrix = {costs, {sides[BEFORE].count, sides[AFTER].count}, functions};
    bool is_cpu_time = true;
    for (int side = 0; side < SIDE_COUNT; side++) {
        vec_each (run, &sides[side]) {
            vec_each (function, &run->functions)
                next[matching_find(&comparing->matching, run, function).id] +=
                    (double)function->self.weight;
            next += functions;
            matrix.grain = fmax(matrix.grain, grain_of_run(run));
            is_cpu_time &= run->event.unit == UNIT_NANOSECONDS && !(run->event.flags & EVENT_WALL);
        }
    }
    if (is_cpu_time && speed_corrections(&matrix, factors)) {
        double least = INFINITY, most = 0;
        for (size_t i = 0; i < runs; i++) {
            least = fmin(least, factors[i]);
            most = fmax(most, factors[i]);
        }
        comparing->result->speed_range = most / least;
    }
    free(costs);
}

static void add_runs(struct comparing *comparing, const run_vec sides[SIDE_COUNT],
                     enum row_measure measure) {
    double *factors = xcalloc(sides[BEFORE].count + sides[AFTER].count, sizeof *factors),
           *next = factors;
    if (measure == ROWS_STEADIED)
        steady_runs(comparing, sides, factors);
    for (int side = 0; side < SIDE_COUNT; side++)
        vec_each (run, &sides[side])
            add_run(comparing, run, side, comparing->result->speed_range > 0 ? *next++ : 1);
    free(factors);
}

struct comparison compare_runs(const run_vec sides[SIDE_COUNT], enum row_measure measure) {
    struct comparison result = {
        .runs = {sides[BEFORE].count, sides[AFTER].count},
        .knows_spread = sides[BEFORE].count + sides[AFTER].count > 2,
        .of_shares = measure == ROWS_OF_SHARES,
    };
    struct comparing comparing = {&result, matching_new(sides)};
    memcpy(result.programs, comparing.matching.programs, sizeof result.programs);
    list_rows(&comparing, &sides[AFTER]);
    list_rows(&comparing, &sides[BEFORE]);
    if (comparing.counts_unseen)
        vec_push(&result.rows, (struct compared_row){"[unseen]", "", "", SYMBOL_UNKNOWN});
    vec_resize(&comparing.functions, result.rows.count);
    add_runs(&comparing, sides, measure);
    judge_rows(&comparing);
    judge_total(&comparing);
    vec_sort(&result.rows, compare_rows);
    vec_free(&comparing.functions);
    matching_free(&comparing.matching);
    return result;
}

void comparison_free(struct comparison *comparison) {
    vec_free(&comparison->rows);
}
