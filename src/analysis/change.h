/* The statistics of a comparison. docs/compare.md gives the method. */
#ifndef PERCH_ANALYSIS_CHANGE_H
#define PERCH_ANALYSIS_CHANGE_H

#include <stdbool.h>
#include <stddef.h>

enum side { BEFORE, AFTER, SIDE_COUNT };

/* One quantity over the runs of one side. */
struct measured {
    size_t runs;
    double mean;
    double deviations; /* the sum of the runs' squared distances from the mean */
    double grain;      /* the weight of one sample: a run's sampling variance is grain × value */
};

/* Adds a run's value; `grain` is the caller's to set. */
void measured_add(struct measured *measured, double value);

struct change {
    double before, after; /* for one run */
    double low, high;     /* the 95% interval of after - before */
    double chance;        /* of so large a difference between identical programs */
    bool significant;
};

/* Whether there are enough runs to see how runs differ. */
bool knows_spread(const struct measured sides[SIDE_COUNT]);
/* The chance that runs with this spread have means so far apart; it must be known. */
double spread_chance(const struct measured sides[SIDE_COUNT]);
/* Leaves `significant` unset. */
struct change change_between(const struct measured sides[SIDE_COUNT]);
/* The 95% interval of after / before; `high` is infinite if `before` may be nothing. */
void ratio_interval(const struct measured sides[SIDE_COUNT], double *low, double *high);

/* The chances of a false alarm that a comparison takes. They add up to 5%. */
#define TOTAL_ALARM_CHANCE 0.02
#define FUNCTIONS_ALARM_CHANCE 0.03

/* The chance that Student's t lies beyond ±`t`. */
double student_tail(double t, size_t freedom);

#endif
