/* The samples that the filters keep, summed by stack, and how far to trust them. */
#ifndef PERCH_ANALYSIS_SELECTION_H
#define PERCH_ANALYSIS_SELECTION_H

#include "analysis/analysis.h"
#include "analysis/cost.h"

/* What cells are told apart by, besides stack and state. Each costs memory. */
enum detail { DETAIL_THREAD = 1 << 0, DETAIL_CPU = 1 << 1 };

struct cell {
    uint32_t stack;
    uint32_t thread; /* without DETAIL_THREAD, one of several */
    int32_t cpu;     /* likewise */
    enum thread_state state;
    struct cost cost;
};

/* A view may copy some of a selection's cells, and build its tables and trees from those. */
typedef VEC(struct cell) cell_vec;

/* One event's. */
struct selection {
    const struct profile_event *event;
    cell_vec cells;
    unsigned details; /* enum detail */
    struct cost kept; /* the sum of the cells */
    struct cost base; /* what shares are shares of: `whole`, or `kept` if they are relative */

    /* These are of all the event's samples, whatever the filters. */
    struct cost whole;
    struct cost by_state[STATE_COUNT];
    struct cost by_truncation[TRUNCATION_COUNT];
    struct cost doubtful; /* where a frame is FUNCTION_DOUBTFUL */
};

typedef VEC(struct selection) selection_vec;

/* Reads the samples once, and adds a selection for each event that the settings keep. `details`
 * are enum detail; those that root frames need are added. */
void selections_gather(const struct analysis *analysis, unsigned details,
                       selection_vec *selections);
void selections_free(selection_vec *selections);
/* For a view of one event: the first with kept samples, else the first. NULL if there is none. */
const struct selection *selections_main(const selection_vec *selections);

/* The samples whose stacks do not reach their root. */
struct cost selection_truncated(const struct selection *selection);
/* The amount that a counter saw and no sample stands for; 0 if there is none, or no counter. */
uint64_t selection_unseen(const struct selection *selection);
/* As a share of what the counter saw; NAN if there is no counter. */
double selection_unseen_percent(const struct selection *selection);

#endif
