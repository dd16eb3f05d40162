/* Seeded simulations of diff: how often it cries wolf, and whether it sees a real change. */
#include "analysis/comparison.h"
#include "base/text.h"
#include "simulation.h"

enum { TRIALS = 400, FUNCTIONS = 100, SAMPLES = 4000, PERIOD = 1000 };

struct scenario {
    int runs[SIDE_COUNT];
    double machine_noise, function_noise; /* standard deviations of a run's factors */
    double growth;                        /* of the first function, which starts at 5% */
    bool of_shares;
};

/* The other functions' shares fall off as 1/rank, as in real programs. */
static double share_of_function(int rank) {
    const double harmonic_sum = 5.1774;
    return rank ? 0.95 / harmonic_sum / rank : 0.05;
}

static struct run simulate_run(const struct scenario *scenario, enum side side, uint64_t *seed) {
    struct run run = {.event = {"cpu-clock", UNIT_NANOSECONDS, 0, PERIOD}};
    vec_push(&run.modules, (struct run_module){"app", "1"});
    double speed = exp(scenario->machine_noise * random_normal(seed));
    for (int rank = 0; rank < FUNCTIONS; rank++) {
        double factor = speed * exp(scenario->function_noise * random_normal(seed)) *
                        (side == AFTER && rank == 0 ? 1 + scenario->growth : 1);
        uint64_t count = random_poisson(seed, SAMPLES * share_of_function(rank) * factor);
        if (!count)
            continue;
        struct cost self = cost_of_sample(
            &(struct profile_sample){.weight = count * PERIOD, .observations = count});
        vec_push(&run.functions,
                 (struct run_function){arena_printf(&run.arena, "f%d", rank), "", .self = self});
        cost_add(&run.total, &self);
    }
    return run;
}

/* In percent of the trials. */
struct outcome {
    double flagged_anything, flagged_first, covered_first, covered_total;
};

static void note_trial(const struct scenario *scenario, const struct comparison *comparison,
                       struct outcome *outcome) {
    double step = 100.0 / TRIALS, truth = scenario->growth * 0.05;
    bool anything = comparison->total.significant;
    vec_each (row, &comparison->rows) {
        const struct change *change = &row->change;
        anything |= change->significant;
        assert_true(!change->significant || change->low > 0 || change->high < 0);
        if (text_equal(row->name, "f0")) {
            outcome->flagged_first += step * change->significant;
            outcome->covered_first += step * (change->low <= truth * SAMPLES * PERIOD &&
                                              truth * SAMPLES * PERIOD <= change->high);
        }
    }
    outcome->flagged_anything += step * anything;
    outcome->covered_total +=
        step * (comparison->percent_low <= 100 * truth && 100 * truth <= comparison->percent_high);
}

static struct outcome simulate(struct scenario scenario) {
    struct outcome outcome = {0};
    uint64_t seed = 11;
    for (int trial = 0; trial < TRIALS; trial++) {
        run_vec sides[SIDE_COUNT] = {0};
        for (int side = 0; side < SIDE_COUNT; side++)
            for (int i = 0; i < scenario.runs[side]; i++)
                vec_push(&sides[side], simulate_run(&scenario, side, &seed));
        struct comparison comparison =
            compare_runs(sides, scenario.of_shares ? ROWS_OF_SHARES : ROWS_STEADIED);
        note_trial(&scenario, &comparison, &outcome);
        comparison_free(&comparison);
        runs_free(&sides[BEFORE]);
        runs_free(&sides[AFTER]);
    }
    print_message("%d and %d runs, noise %.2f and %.2f, growth %.0f%s: flagged anything in %.1f%%, "
                  "the function in %.1f%%; total covered in %.1f%%\n",
                  scenario.runs[BEFORE], scenario.runs[AFTER], scenario.machine_noise,
                  scenario.function_noise, scenario.growth, scenario.of_shares ? ", shares" : "",
                  outcome.flagged_anything, outcome.flagged_first, outcome.covered_total);
    return outcome;
}

static void identical_programs_are_seldom_flagged(void **state) {
    static const struct scenario scenarios[] = {
        {{1, 1}},
        {{1, 1}, .machine_noise = 0.001, .of_shares = true},
        {{1, 3}, 0.1, 0.05},
        {{2, 2}, 0.1, 0.2},
        {{5, 5}, 0.1, 0.2},
        {{3, 3}, 0.3, 0.02},
        {{5, 5}, 0.3, 0.1},
    };
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        struct outcome outcome = simulate(scenarios[i]);
        assert_true(outcome.flagged_anything <= 5.5);
        assert_true(outcome.covered_total >= 92.5);
    }
}

/* What the warning about a single recording is for. */
static void one_run_a_side_is_fooled_by_a_noisy_machine(void **state) {
    assert_true(simulate((struct scenario){{1, 1}, 0.1}).flagged_anything > 50);
}

static void a_function_that_doubles_is_always_flagged(void **state) {
    static const struct scenario scenarios[] = {{{1, 1}, .growth = 1},
                                                {{5, 5}, 0.05, 0.03, .growth = 1}};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        struct outcome outcome = simulate(scenarios[i]);
        assert_true(outcome.flagged_first == 100);
        assert_true(outcome.covered_first >= 92.5 && outcome.covered_total >= 92.5);
    }
    assert_true(simulate((struct scenario){{1, 1}, .growth = 1, .of_shares = true}).flagged_first ==
                100);
}

/* What is left is the 2% of comparisons whose sides differ in speed by chance. */
static void a_noisy_machine_seldom_hides_a_change(void **state) {
    assert_true(simulate((struct scenario){{5, 5}, 0.3, 0.03, .growth = 1}).flagged_first >= 97);
}

static void students_tail_matches_the_tables(void **state) {
    assert_float_equal(student_tail(12.706, 1), 0.05, 1e-5);
    assert_float_equal(student_tail(4.303, 2), 0.05, 1e-5);
    assert_float_equal(student_tail(4.032, 5), 0.01, 1e-5);
    assert_float_equal(student_tail(-5.041, 8), 0.001, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identical_programs_are_seldom_flagged),
        cmocka_unit_test(one_run_a_side_is_fooled_by_a_noisy_machine),
        cmocka_unit_test(a_function_that_doubles_is_always_flagged),
        cmocka_unit_test(a_noisy_machine_seldom_hides_a_change),
        cmocka_unit_test(students_tail_matches_the_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
