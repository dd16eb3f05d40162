/* Seeded simulations, which show that intervals cover the true share as often as they claim. */
#include "analysis/interval.h"
#include "simulation.h"

enum { TRIALS = 2000 };

static struct cost cost_of(uint64_t weight, uint64_t observations, bool exact) {
    return cost_of_sample(
        &(struct profile_sample){.weight = weight, .observations = observations, .exact = exact});
}

struct experiment {
    int samples;
    double chance;         /* that a sample is the function's */
    uint64_t own_weight;   /* of its samples; the others weigh 1 */
    uint64_t most_periods; /* every sample stands for 1 to this many */
    uint64_t own_waits, other_waits;
};

static double true_percent(const struct experiment *test) {
    double periods = test->samples * (1 + (double)test->most_periods) / 2;
    double own = periods * test->chance * (double)test->own_weight + (double)test->own_waits;
    return 100 * own / (own + periods * (1 - test->chance) + (double)test->other_waits);
}

static struct share measure(const struct experiment *test, uint64_t *seed) {
    struct cost part = cost_of(test->own_waits, 1, true);
    struct cost whole = cost_of(test->own_waits + test->other_waits, 2, true);
    for (int i = 0; i < test->samples; i++) {
        bool is_own = random_fraction(seed) < test->chance;
        uint64_t periods = 1 + next_random(seed) % test->most_periods;
        struct cost sample = cost_of(periods * (is_own ? test->own_weight : 1), 1, false);
        cost_add(&whole, &sample);
        if (is_own)
            cost_add(&part, &sample);
    }
    return share_of(&part, &whole);
}

/* 2,000 trials know a coverage to ±1 point, and counts are whole, so it varies with the share. */
static void check_coverage(struct experiment test, double most) {
    uint64_t seed = 7;
    int covered = 0;
    double truth = true_percent(&test);
    for (int trial = 0; trial < TRIALS; trial++) {
        struct share share = measure(&test, &seed);
        covered += share.low <= truth && truth <= share.high;
    }
    double coverage = percent_of(covered, TRIALS);
    print_message("%5d samples, true share %5.2f%%: covered in %.1f%%\n", test.samples, truth,
                  coverage);
    assert_true(coverage >= 93.5 && coverage <= most);
}

static void equal_samples_are_covered(void **state) {
    static const double chances[] = {0.005, 0.1, 0.3, 0.6};
    for (size_t i = 0; i < COUNT_OF(chances); i++) {
        check_coverage((struct experiment){2000, chances[i], 1, 1}, 97);
        check_coverage((struct experiment){50, 0.1 + chances[i], 1, 1}, 98);
    }
}

static void samples_of_unequal_weight_are_covered(void **state) {
    check_coverage((struct experiment){500, 0.3, 1, 8}, 97);
    check_coverage((struct experiment){500, 0.05, 10, 1}, 97);
    check_coverage((struct experiment){500, 0.02, 30, 4}, 98);
}

static void samples_among_exact_waits_are_covered(void **state) {
    check_coverage((struct experiment){500, 0.3, 1, 1, .own_waits = 200, .other_waits = 3000}, 97);
}

static void it_is_wilsons_interval(void **state) {
    struct cost part = cost_of(81000, 81, false), whole = cost_of(263000, 263, false);
    struct share share = share_of(&part, &whole);
    assert_float_equal(share.low, 25.53, 0.005);
    assert_float_equal(share.high, 36.62, 0.005);
    share = share_of(&(struct cost){0}, &whole);
    assert_true(share.low == 0);
    assert_float_equal(share.high, 100 * 3.8415 / (263 + 3.8415), 0.001);
}

static void what_is_exact_has_no_error(void **state) {
    struct cost wait = cost_of(750, 1, true), whole = cost_of(250, 250, false);
    cost_add(&whole, &wait);
    struct share share = share_of(&wait, &whole);
    assert_true(share.low == 75 && share.high == 75);
    assert_true(share_margin(share_of(&wait, &wait)) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_samples_are_covered),
        cmocka_unit_test(samples_of_unequal_weight_are_covered),
        cmocka_unit_test(samples_among_exact_waits_are_covered),
        cmocka_unit_test(it_is_wilsons_interval),
        cmocka_unit_test(what_is_exact_has_no_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
