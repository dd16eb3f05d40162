/* Simulated threads, looked at as the suspend sampler does: with the exact clocks and states of
 * Windows 10, which Wine lacks, and with coarse clocks alone. */
#include "base/alloc.h"
#include "base/units.h"
#include "sampler/thread_account.h"
#include "unit.h"

#define STEP (50 * MICROSECOND)
#define LENGTH (200 * SECOND)

struct phase {
    enum thread_state state;
    enum thread_place place;
    uint64_t length; /* on average */
    bool faults;
    uint64_t truth, seen, seen_as_system;
};

struct simulation {
    struct phase *phases;
    size_t count;
    bool told;
    uint64_t look_cost; /* in the thread's system time; under Wine it is about 40 µs */
    uint64_t user, system, real_time_seen;
};

static struct thread_clocks clocks_of(const struct simulation *run, const struct phase *phase) {
    const uint64_t grain = 10 * MILLISECOND;
    uint64_t system = run->system / grain * grain;
    return (struct thread_clocks){run->told ? run->user + run->system
                                            : run->user / grain * grain + system,
                                  system, run->told, phase->state};
}

static void simulate(struct simulation *run) {
    struct thread_account account = {0};
    struct phase *phase = run->phases;
    uint64_t seed = 7, phase_end = phase->length;
    bool moved = true;
    account_begin(&account, clocks_of(run, phase), 0);
    for (uint64_t time = STEP; time <= LENGTH; time += STEP) {
        if (phase->state == STATE_RUNNING) {
            *(phase->place == PLACE_USER && !phase->faults ? &run->user : &run->system) += STEP;
            phase->truth += STEP;
            moved |= phase->place == PLACE_USER;
        }
        if (time % MILLISECOND == 0 && account_is_due(&account, (uint32_t)next_random(&seed))) {
            struct thread_look look = {time, MILLISECOND, clocks_of(run, phase), phase->place,
                                       !moved};
            struct look_weights weights = account_take(&account, &look);
            phase->seen += weights.of[STATE_RUNNING];
            phase->seen_as_system += weights.mode == MODE_SYSTEM ? weights.of[STATE_RUNNING] : 0;
            for (int state = 0; state < STATE_COUNT; state++)
                run->real_time_seen += weights.of[state];
            run->system += run->look_cost;
            moved = false;
        }
        if (time >= phase_end) {
            phase = &run->phases[(size_t)(phase - run->phases + 1) % run->count];
            phase_end = time + phase->length / 2 + next_random(&seed) % phase->length;
        }
    }
    assert_in_range(run->real_time_seen, LENGTH - SECOND / 10, LENGTH + SECOND / 10);
}

static void assert_near(uint64_t seen, uint64_t truth, uint64_t percent) {
    assert_in_range(seen, truth - truth * percent / 100, truth + truth * percent / 100);
}

static void short_and_long_bursts_keep_their_shares(void **state) {
    for (int told = 0; told <= 1; told++) {
        struct phase phases[] = {{STATE_RUNNING, PLACE_USER, 400 * MICROSECOND},
                                 {STATE_WAITING, PLACE_WAIT_CALL, 5 * MILLISECOND},
                                 {STATE_RUNNING, PLACE_USER, 4 * MILLISECOND},
                                 {STATE_WAITING, PLACE_WAIT_CALL, 5 * MILLISECOND}};
        simulate(&(struct simulation){phases, COUNT_OF(phases), told});
        assert_near(phases[0].seen, phases[0].truth, 6);
        assert_near(phases[2].seen, phases[2].truth, 6);
        assert_int_equal(phases[1].seen + phases[3].seen, 0);
    }
}

static void work_after_a_long_sleep_is_not_missed(void **state) {
    for (int told = 0; told <= 1; told++) {
        struct phase phases[] = {{STATE_WAITING, PLACE_WAIT_CALL, 300 * MILLISECOND},
                                 {STATE_RUNNING, PLACE_USER, 20 * MILLISECOND}};
        simulate(&(struct simulation){phases, COUNT_OF(phases), told});
        assert_near(phases[1].seen, phases[1].truth, 12);
    }
}

static void being_preempted_is_no_cpu_time(void **state) {
    for (int told = 0; told <= 1; told++) {
        struct phase phases[] = {{STATE_RUNNING, PLACE_USER, 3 * MILLISECOND},
                                 {STATE_RUNNABLE, PLACE_USER, 12 * MILLISECOND}};
        simulate(&(struct simulation){phases, COUNT_OF(phases), told});
        assert_near(phases[0].seen + phases[1].seen, phases[0].truth, 3);
    }
}

static void a_blocked_call_is_told_from_a_busy_one(void **state) {
    for (int told = 0; told <= 1; told++) {
        struct phase phases[] = {{STATE_RUNNING, PLACE_CALL, 2 * SECOND},
                                 {STATE_RUNNING, PLACE_USER, 2 * SECOND},
                                 {STATE_WAITING, PLACE_CALL, 2 * SECOND}};
        simulate(&(struct simulation){phases, COUNT_OF(phases), told, told ? 0 : 40 * MICROSECOND});
        assert_near(phases[0].seen, phases[0].truth, 8);
        assert_near(phases[1].seen, phases[1].truth, 3);
        assert_in_range(phases[2].seen, 0, told ? 0 : phases[0].truth / 50);
        assert_int_equal(phases[0].seen_as_system, phases[0].seen);
        assert_in_range(phases[1].seen_as_system, 0, phases[1].seen / 100);
    }
}

/* As on a crowded machine, where most of the time passes in waiting for a CPU or for a server. */
static void brief_waits_in_calls_take_no_user_time(void **state) {
    struct phase phases[] = {{STATE_RUNNING, PLACE_USER, 4 * MILLISECOND},
                             {STATE_RUNNABLE, PLACE_USER, 10 * MILLISECOND},
                             {STATE_WAITING, PLACE_CALL, 20 * MILLISECOND}};
    simulate(&(struct simulation){phases, COUNT_OF(phases), false});
    assert_near(phases[0].seen + phases[1].seen, phases[0].truth, 3);
    assert_int_equal(phases[2].seen, 0);
}

/* The weights of a busy thread that has one part in `crowding` of a CPU, until it has used `cpu`.
 */
static uint64_t weigh_crowded(struct thread_account *account, struct thread_look *look,
                              unsigned crowding, uint64_t cpu) {
    uint64_t sum = 0, before = look->clocks.cpu;
    for (uint64_t used = 0; used < cpu;) {
        used += MILLISECOND / crowding;
        look->time += MILLISECOND;
        look->clocks.cpu = before + used - used % (10 * MILLISECOND);
        sum += account_take(account, look).of[STATE_RUNNING];
    }
    return sum;
}

static void a_change_of_load_moves_no_time_between_phases(void **state) {
    struct thread_account account = {0};
    struct thread_look look = {.tick = MILLISECOND, .place = PLACE_USER};
    account_begin(&account, look.clocks, 0);
    assert_near(weigh_crowded(&account, &look, 1, SECOND), SECOND, 5);
    assert_near(weigh_crowded(&account, &look, 4, SECOND), SECOND, 5);
    assert_near(weigh_crowded(&account, &look, 1, SECOND), SECOND, 5);
}

static void page_faults_are_system_time(void **state) {
    struct phase phases[] = {{STATE_RUNNING, PLACE_USER, SECOND, .faults = true},
                             {STATE_RUNNING, PLACE_USER, SECOND}};
    simulate(&(struct simulation){phases, COUNT_OF(phases), true});
    assert_near(phases[0].seen_as_system, phases[0].truth, 3);
    assert_in_range(phases[1].seen_as_system, 0, phases[1].seen * 3 / 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_and_long_bursts_keep_their_shares),
        cmocka_unit_test(work_after_a_long_sleep_is_not_missed),
        cmocka_unit_test(being_preempted_is_no_cpu_time),
        cmocka_unit_test(a_blocked_call_is_told_from_a_busy_one),
        cmocka_unit_test(brief_waits_in_calls_take_no_user_time),
        cmocka_unit_test(a_change_of_load_moves_no_time_between_phases),
        cmocka_unit_test(page_faults_are_system_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
