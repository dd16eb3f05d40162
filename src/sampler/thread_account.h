/* What each look at a thread stands for, where threads are looked at by the clock on the wall and
 * no timer follows their CPU time. It only reckons, so it is tested on every system. */
#ifndef PERCH_SAMPLER_THREAD_ACCOUNT_H
#define PERCH_SAMPLER_THREAD_ACCOUNT_H

#include "profile/model.h"

enum thread_place {
    PLACE_USER,
    PLACE_CALL,      /* in a system call, which may be working or blocked */
    PLACE_WAIT_CALL, /* in one that does nothing but wait */
};

struct thread_clocks {
    uint64_t cpu, system;
    /* The system tells the thread's state, and `cpu` is exact. Otherwise it moves in steps. */
    bool told;
    enum thread_state state;
};

struct thread_look {
    uint64_t time;
    uint64_t tick; /* the time since the round before */
    struct thread_clocks clocks;
    enum thread_place place;
    bool unmoved; /* its registers are as at the last look */
};

struct look_weights {
    uint64_t of[STATE_COUNT];
    enum cpu_mode mode;
};

/* Zeroed but for account_begin. */
struct thread_account {
    struct thread_clocks clocks; /* at the last look */
    uint64_t cpu_used;
    uint64_t counted_until; /* real time before this has been given to some state */

    /* Of about the last half second: CPU time, and the time of looks that found it working for sure
     * or perhaps. */
    uint64_t recent_cpu, recent_sure, recent_unsure;
    uint64_t recent_system, recent_cost, given_unsure;
    uint64_t benefit;                      /* of the doubt, while a coarse clock has yet to move */
    uint64_t still_since, still_allowance; /* the CPU clock, if only looks have moved it since */
    uint64_t ran_at, called_at;
    int64_t system_owed; /* system time that no sample stands for */
    bool was_waiting;

    unsigned odds;     /* it is looked at in one of this many rounds */
    int64_t unweighed; /* CPU time that no look stands for; negative if they stand for more */
};

/* Also after a pause. */
void account_begin(struct thread_account *account, struct thread_clocks clocks, uint64_t time);
/* Whether to look in this round, given a number drawn at random. Threads that have long been
 * waiting are looked at seldom, and weigh more when they are found at work. */
bool account_is_due(const struct thread_account *account, uint32_t random);
/* False if the clocks alone show that a look would find no CPU time. */
bool account_may_be_running(const struct thread_account *account, struct thread_clocks clocks);
struct look_weights account_take(struct thread_account *account, const struct thread_look *look);

#endif
