#include "event/ledger.h"

#include <math.h>

/* Welford's method, which stays exact where large counts differ little. */
void spread_add(struct spread *spread, double value) {
    double step = value - spread->mean;
    spread->mean += step / (double)++spread->count;
    spread->squares += step * (value - spread->mean);
}

double spread_error(const struct spread *spread) {
    double count = (double)spread->count;
    return count > 1 ? sqrt(spread->squares / (count - 1) / count) : 0;
}

/* The 97.5th percentile of Student's t: tabled where its expansion in 1/freedom is still rough. */
static double student_95(size_t freedom) {
    static const double small[] = {0, 12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646};
    if (freedom < COUNT_OF(small))
        return small[freedom];
    double inverse = 1 / (double)freedom;
    return 1.95996 + inverse * (2.37227 + inverse * (2.82250 + inverse * 2.55585));
}

double spread_margin(const struct spread *spread) {
    return spread->count ? student_95(spread->count - 1) * spread_error(spread) : 0;
}
