/* Goes through the stacks of many cells as through one tree, so that the callers that they share
 * are visited once. The work follows the number of distinct frames, whatever the depth. */
#ifndef PERCH_ANALYSIS_STACK_WALK_H
#define PERCH_ANALYSIS_STACK_WALK_H

#include "analysis/selection.h"

struct stack_visitor {
    /* Each enter has its leave, nested as calls are. `cell` is the first with this frame. */
    void (*enter)(void *context, uint32_t label, const struct cell *cell);
    void (*leave)(void *context);
    /* The frame entered last is this cell's leaf. */
    void (*arrive)(void *context, const struct cell *cell);
};

/* `groups` (may be NULL) has a number for each cell. Groups are walked one after the other, and
 * share no frames. */
void walk_stacks(const struct analysis *analysis, const cell_vec *cells, const uint32_t *groups,
                 const struct stack_visitor *visitor, void *context);

#endif
