/* The samples as the page holds them: summed by stack, thread, state and tick of the timeline. A
 * range of whole ticks therefore gives the very figures that --time does. */
#ifndef PERCH_VIEW_FLAME_ENTRIES_H
#define PERCH_VIEW_FLAME_ENTRIES_H

#include "analysis/selection.h"

struct flame_entry {
    uint32_t tick, node;
    uint32_t track; /* a row of the timeline; in a comparison, the side */
    enum thread_state state;
    /* For a wait that goes on into later ticks, and is cut to the range by the page: where in its
     * tick it begins, plus 1. Else 0. */
    uint64_t offset;
    struct cost cost;
};

typedef VEC(struct flame_entry) flame_entry_vec;

struct flame_track {
    uint32_t thread; /* the profile's */
    uint32_t others; /* if not 0, it stands for this many light threads instead */
    uint64_t running, weight;
};

struct flame_timeline {
    uint64_t tick; /* its length; 0 if the samples have no times */
    uint32_t ticks;
    VEC(struct flame_track) tracks; /* busiest first */
    flame_entry_vec entries;
};

/* `leaves` has the node of each of the selection's cells. */
struct flame_timeline flame_timeline_gather(const struct analysis *analysis,
                                            const struct selection *selection,
                                            const uint32_t *leaves);
void flame_timeline_free(struct flame_timeline *timeline);

#endif
