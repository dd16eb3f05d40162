#include "sampler/thread_account.h"

#include "base/alloc.h"
#include "base/units.h"

/* Longer than two steps of a coarse clock. */
#define CLOCK_DOUBT (35 * MILLISECOND)
#define MEMORY (500 * MILLISECOND)
/* Less than this is the thread's own part in being looked at. */
#define STIR (20 * MICROSECOND)
/* And at most this, where a look is a signal and a round trip to a server, as in Wine. */
#define LOOK_COST (100 * MICROSECOND)
#define CALL_MEMORY (100 * MILLISECOND)

enum { LONGEST_ODDS = 8, ROUNDS_PER_ODD = 32 };

static uint64_t beyond(uint64_t amount, uint64_t part) {
    return amount - MIN_OF(amount, part);
}

static uint64_t scaled(uint64_t amount, uint64_t part, uint64_t whole) {
    return part < whole ? (uint64_t)((double)amount * (double)part / (double)whole) : amount;
}

void account_begin(struct thread_account *account, struct thread_clocks clocks, uint64_t time) {
    *account = (struct thread_account){clocks,
                                       account->cpu_used,
                                       .counted_until = time,
                                       .still_since = time,
                                       .still_allowance = clocks.cpu,
                                       .benefit = CLOCK_DOUBT / 2,
                                       .ran_at = time,
                                       .was_waiting = true,
                                       .odds = 1};
}

bool account_is_due(const struct thread_account *account, uint32_t random) {
    return random % account->odds == 0;
}

bool account_may_be_running(const struct thread_account *account, struct thread_clocks clocks) {
    return !clocks.told || clocks.state == STATE_RUNNING ||
           (clocks.state == STATE_RUNNABLE && beyond(clocks.cpu, account->clocks.cpu) >= STIR);
}

/* Whether it has stood in one place for a while, with next to no CPU time. */
static bool is_stalled(struct thread_account *account, const struct thread_look *look) {
    if (!look->unmoved || look->time - account->still_since > MEMORY) {
        bool was_stalled = look->unmoved && account->was_waiting;
        account->still_since = look->time - (was_stalled ? CLOCK_DOUBT : 0);
        account->still_allowance = look->clocks.cpu + CLOCK_DOUBT / 2;
    }
    account->still_allowance += LOOK_COST;
    return look->time - account->still_since >= CLOCK_DOUBT &&
           look->clocks.cpu < account->still_allowance;
}

/* Being preempted, by perch too, is told from running by the exact clock. For a thread that has
 * just woken, a whole span makes up for the end of its turn, which no look will see. */
static uint64_t told_work(const struct thread_account *account, const struct thread_look *look,
                          uint64_t span) {
    uint64_t spent = beyond(look->clocks.cpu, account->clocks.cpu);
    bool just_woken = look->place == PLACE_WAIT_CALL;
    if (!account_may_be_running(account, look->clocks) ||
        (just_woken && look->clocks.state == STATE_RUNNABLE))
        return 0;
    return account->was_waiting && !just_woken ? span : MIN_OF(span, spent);
}

/* Looks stand for no more CPU time than the thread has had. */
static uint64_t weigh_sure(struct thread_account *account, uint64_t work) {
    account->recent_sure += work;
    return scaled(work, beyond(account->recent_cpu, account->given_unsure) + account->benefit,
                  account->recent_sure + account->benefit);
}

/* That ratio lags when the machine's load changes. This keeps the sum of the weights near the
 * coarse clock, so that one phase's time does not go to the next. */
static uint64_t follow_clock(const struct thread_account *account, uint64_t weight, uint64_t span) {
    int64_t slack = CLOCK_DOUBT / 2;
    int64_t least = MIN_OF(account->unweighed - slack, (int64_t)span);
    int64_t most = MAX_OF(account->unweighed + slack, (int64_t)span / 8);
    return (uint64_t)MAX_OF(MIN_OF((int64_t)weight, most), least);
}

/* System calls share the thread's system time, less what being looked at has cost it. */
static uint64_t weigh_unsure(struct thread_account *account, uint64_t span) {
    account->recent_unsure += span;
    uint64_t system = beyond(account->recent_system, account->recent_cost);
    uint64_t weight = system > CLOCK_DOUBT / 2 ? scaled(span, system, account->recent_unsure) : 0;
    account->given_unsure += weight;
    return weight;
}

static void forget_slowly(struct thread_account *account) {
    if (account->recent_cpu < MEMORY && account->recent_sure + account->recent_unsure < 4 * MEMORY)
        return;
    account->benefit /= 2;
    account->recent_cpu /= 2;
    account->recent_sure /= 2;
    account->recent_unsure /= 2;
    account->recent_system /= 2;
    account->given_unsure /= 2;
    account->recent_cost /= 2;
}

/* System time that passes while no look finds a system call is that of page faults, or of being
 * looked at. The former goes to the code that the thread is in. */
static enum cpu_mode mode_of(struct thread_account *account, const struct thread_look *look,
                             uint64_t running) {
    bool in_call = look->place != PLACE_USER;
    if (in_call)
        account->called_at = look->time;
    if (account->called_at && look->time - account->called_at < CALL_MEMORY) {
        account->system_owed = MIN_OF(account->system_owed, 0);
        return in_call ? MODE_SYSTEM : MODE_USER;
    }
    int64_t own_cost = look->clocks.told ? STIR / 4 : LOOK_COST;
    account->system_owed = MAX_OF(account->system_owed - own_cost, -(int64_t)(CLOCK_DOUBT / 2)) +
                           (int64_t)beyond(look->clocks.system, account->clocks.system);
    if (account->system_owed <= 0)
        return MODE_USER;
    account->system_owed -= (int64_t)running;
    return MODE_SYSTEM;
}

/* Gives the CPU time, and tells what the thread did for the rest of the time. */
static uint64_t weigh(struct thread_account *account, const struct thread_look *look, uint64_t span,
                      enum thread_state *rest) {
    *rest = STATE_WAITING;
    if (look->clocks.told) {
        *rest = look->clocks.state == STATE_WAITING ? STATE_WAITING : STATE_RUNNABLE;
        return weigh_sure(account, told_work(account, look, span));
    }
    if (is_stalled(account, look) || look->place == PLACE_WAIT_CALL)
        return 0;
    if (look->place == PLACE_CALL)
        return weigh_unsure(account, span);
    *rest = STATE_RUNNABLE;
    return follow_clock(account, weigh_sure(account, span), span);
}

struct look_weights account_take(struct thread_account *account, const struct thread_look *look) {
    uint64_t spent = beyond(look->clocks.cpu, account->clocks.cpu);
    account->cpu_used += spent;
    account->recent_cpu += spent;
    account->unweighed += (int64_t)spent;
    account->recent_system += beyond(look->clocks.system, account->clocks.system);
    account->recent_cost = MIN_OF(account->recent_cost + LOOK_COST / 2, account->recent_system);
    enum thread_state rest;
    struct look_weights weights = {0};
    uint64_t running = weigh(account, look, look->tick * account->odds, &rest);
    account->unweighed = MIN_OF(account->unweighed - (int64_t)running, (int64_t)CLOCK_DOUBT);
    weights.of[STATE_RUNNING] = running;
    weights.mode = mode_of(account, look, running);
    account->counted_until += running;
    weights.of[rest] = beyond(look->time, account->counted_until);
    account->counted_until += weights.of[rest];

    account->was_waiting = rest == STATE_WAITING && !running;
    if (!account->was_waiting || (spent && !look->unmoved && !look->clocks.told))
        account->ran_at = look->time;
    uint64_t idle_rounds = (look->time - account->ran_at) / MAX_OF(look->tick, UINT64_C(1));
    account->odds = (unsigned)MIN_OF(1 + idle_rounds / ROUNDS_PER_ODD, LONGEST_ODDS);
    forget_slowly(account);
    account->clocks.cpu += spent;
    account->clocks.system = MAX_OF(account->clocks.system, look->clocks.system);
    return weights;
}
