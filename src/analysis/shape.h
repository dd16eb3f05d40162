/* What the settings make of each stack: whether it is kept, and which of its frames show. */
#ifndef PERCH_ANALYSIS_SHAPE_H
#define PERCH_ANALYSIS_SHAPE_H

#include "analysis/settings.h"
#include "analysis/symbols.h"

struct shaped_stack {
    uint32_t end;  /* itself, or the shorter stack whose last frame holds the leaf */
    uint32_t leaf; /* the label that owns the self time */
};

/* Zeroed at first. */
struct shape {
    bool *hidden;                /* for each label of a frame */
    struct shaped_stack *stacks; /* for each of the profile's */
    bool *kept;                  /* likewise */
    bool found_mine;             /* some frame has its source in one of the settings' folders */
};

bool shape_fill(struct shape *shape, const struct profile *profile, struct name_table *names,
                const struct analysis_settings *settings, struct error *error);
void shape_free(struct shape *shape);

#endif
