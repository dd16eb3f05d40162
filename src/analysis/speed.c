#include "analysis/speed.h"

#include "base/vec.h"

#include <math.h>

enum { LEAST_FUNCTIONS = 5, LEAST_SAMPLES = 20, LEAST_RUNS = 3 };

#define NOTABLE_SPREAD 0.05 /* a standard deviation, as a fraction */

/* A function with enough samples in every run to tell its speed. */
struct witness {
    size_t function;
    double mean_logarithm;
};

typedef VEC(struct witness) witness_vec;

static double cost_in(const struct cost_matrix *matrix, size_t run, size_t function) {
    return matrix->costs[run * matrix->functions + function];
}

static witness_vec find_witnesses(const struct cost_matrix *matrix, size_t runs) {
    witness_vec witnesses = {0};
    for (size_t function = 0; function < matrix->functions; function++) {
        size_t run = 0;
        double sum = 0;
        while (run < runs && cost_in(matrix, run, function) > LEAST_SAMPLES * matrix->grain)
            sum += log(cost_in(matrix, run++, function));
        if (run == runs)
            vec_push(&witnesses, (struct witness){function, sum / (double)runs});
    }
    return witnesses;
}

static int compare_doubles(const void *a, const void *b) {
    return ORDER_OF(*(const double *)a, *(const double *)b);
}

/* As a logarithm. The median takes no notice of the few functions that really changed. */
static double slowness_of(const struct cost_matrix *matrix, size_t run,
                          const witness_vec *witnesses) {
    size_t count = witnesses->count;
    double *ratios = xcalloc(count, sizeof *ratios);
    for (size_t i = 0; i < count; i++)
        ratios[i] = log(cost_in(matrix, run, witnesses->items[i].function)) -
                    witnesses->items[i].mean_logarithm;
    qsort(ratios, count, sizeof *ratios, compare_doubles);
    double median = (ratios[(count - 1) / 2] + ratios[count / 2]) / 2;
    free(ratios);
    return median;
}

static bool is_noise(const struct cost_matrix *matrix, const double *slowness, size_t runs) {
    struct measured sides[SIDE_COUNT] = {0};
    for (size_t run = 0; run < runs; run++)
        measured_add(&sides[run < matrix->runs[BEFORE] ? BEFORE : AFTER], slowness[run]);
    double spread = sqrt((sides[BEFORE].deviations + sides[AFTER].deviations) / (double)(runs - 2));
    return spread >= NOTABLE_SPREAD && spread_chance(sides) >= TOTAL_ALARM_CHANCE;
}

bool speed_corrections(const struct cost_matrix *matrix, double *factors) {
    if (matrix->runs[BEFORE] < LEAST_RUNS || matrix->runs[AFTER] < LEAST_RUNS)
        return false;
    size_t runs = matrix->runs[BEFORE] + matrix->runs[AFTER];
    witness_vec witnesses = find_witnesses(matrix, runs);
    double *slowness = xcalloc(runs, sizeof *slowness), mean = 0;
    bool corrects = witnesses.count >= LEAST_FUNCTIONS;
    for (size_t run = 0; corrects && run < runs; run++) {
        slowness[run] = slowness_of(matrix, run, &witnesses);
        mean += exp(slowness[run]) / (double)runs;
    }
    corrects = corrects && is_noise(matrix, slowness, runs);
    for (size_t run = 0; corrects && run < runs; run++)
        factors[run] = mean / exp(slowness[run]);
    free(slowness);
    vec_free(&witnesses);
    return corrects;
}
