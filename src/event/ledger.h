/* Counts as they are shown: scaled, added up for each part of the target, and averaged over runs.
 */
#ifndef PERCH_EVENT_LEDGER_H
#define PERCH_EVENT_LEDGER_H

#include "base/intern.h"
#include "event/counters.h"
#include "os/child.h"

/* The mean and spread of some measurements. A zeroed one has none. */
struct spread {
    size_t count;
    double mean, squares;
};

void spread_add(struct spread *spread, double value);
/* The standard error of the mean, and half the width of its 95% interval; 0 for a single value. */
double spread_error(const struct spread *spread);
double spread_margin(const struct spread *spread);

enum parting { BY_NOTHING, BY_THREAD, BY_CPU, BY_CORE, BY_DIE, BY_SOCKET, BY_NODE };

enum count_state {
    COUNT_ABSENT, /* the event has no place in this part, or was added to another */
    COUNT_UNSUPPORTED,
    COUNT_NOT_COUNTED, /* it never got onto the PMU, or counting never began */
    COUNT_VALID,
};

struct count {
    enum count_state state;
    struct spread value;            /* in the event's unit; nanoseconds for the clocks */
    struct spread enabled, running; /* nanoseconds */
    bool incomplete;                /* a probe that new threads got late */
    bool from_usage;                /* from the kernel's accounts, not from a counter */
};

struct ledger_part {
    char *label; /* "sh-812", "CPU3", "S0-D0-C1", or "" */
    int cpu_count;
    struct count *counts; /* for each event */
};

/* Begin with the first four fields set. */
struct ledger {
    const event_list *events;
    enum parting parting;
    bool unscaled, unmerged;
    VEC(struct ledger_part) parts;
    struct intern_table keys; /* of the parts */
    struct spread elapsed, user_time, system_time;
};

/* One stretch of counting. */
struct ledger_span {
    bool since_last_read; /* else since the start */
    bool counted;         /* the counters were on in some of it */
    uint64_t elapsed;
    const struct child_usage *usage; /* the command's, if it has ended; or NULL */
    bool usage_fits;                 /* that covers just what the counters did */
};

/* Adds what the counters last read, as one more run. */
void ledger_add(struct ledger *ledger, const struct counters *counters, struct ledger_span span);
/* Leaves it empty and usable. */
void ledger_free(struct ledger *ledger);

/* A figure derived from a count, such as instructions for each cycle. */
struct metric {
    double value;
    const char *unit; /* NULL if there is none */
    bool is_percent;
    int decimals;
};

struct metric ledger_metric(const struct ledger *ledger, const struct ledger_part *part,
                            size_t index);

#endif
