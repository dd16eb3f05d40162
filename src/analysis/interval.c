#include "analysis/interval.h"

#include <math.h>

double effective_samples(const struct cost *cost) {
    double sampled = (double)cost->sampled;
    return cost->sampled && cost->variance > 0 ? sampled * sampled / cost->variance : 0;
}

/* A part whose samples are heavier than the rest is less sure than the overall count suggests. One
 * whose samples are lighter gets no credit, as its heavy ones may just not have come up. */
static double samples_behind(const struct cost *part, const struct cost *whole, double fraction) {
    double overall = effective_samples(whole), rest = 1 - fraction;
    double spread = rest * rest * part->variance +
                    fraction * fraction * fmax(whole->variance - part->variance, 0);
    if (fraction <= 0 || rest <= 0 || spread <= 0)
        return overall;
    return fmin(overall,
                fraction * rest * (double)whole->sampled * (double)whole->sampled / spread);
}

/* Wilson's score interval, as fractions. */
static struct share wilson(double fraction, double samples) {
    double pull = NORMAL_95 * NORMAL_95 / samples;
    double centre = (fraction + pull / 2) / (1 + pull);
    double reach = sqrt(pull * fraction * (1 - fraction) + pull * pull / 4) / (1 + pull);
    return (struct share){fraction, fraction > 0 ? fmax(centre - reach, 0) : 0,
                          fraction < 1 ? fmin(centre + reach, 1) : 1};
}

struct share share_of(const struct cost *part, const struct cost *whole) {
    double percent = cost_percent(part, whole);
    if (effective_samples(whole) <= 0 || (part->weight && !part->sampled))
        return (struct share){percent, percent, percent};
    double fraction = fmin((double)part->sampled / (double)whole->sampled, 1);
    struct share sampled = wilson(fraction, samples_behind(part, whole, fraction));
    double scale = percent_of((double)whole->sampled, (double)whole->weight);
    return (struct share){percent, fmax(percent - scale * (fraction - sampled.low), 0),
                          fmin(percent + scale * (sampled.high - fraction), 100)};
}

double share_margin(struct share share) {
    return fmax(share.high - share.percent, share.percent - share.low);
}
