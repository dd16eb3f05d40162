/* What the kept samples of a profile come from. */
#ifndef PERCH_ANALYSIS_INVENTORY_H
#define PERCH_ANALYSIS_INVENTORY_H

#include "analysis/selection.h"
#include "base/buffer.h"

struct module_use {
    const struct profile_object *object; /* the first of its name, path and build ID */
    double samples;                      /* whose leaf is in it */
    double unnamed, with_lines;          /* the parts of those */
};

struct inventory {
    VEC(struct profile_property) properties; /* each key once, from the first segment that has it */
    struct buffer hosts;                     /* but the host's value is this list of all */
    size_t processes, threads, stacks;
    VEC(struct module_use) modules; /* all that the profile has, the most sampled first */
};

/* The selections must have DETAIL_THREAD. */
struct inventory inventory_take(const struct analysis *analysis, const selection_vec *selections);
void inventory_free(struct inventory *inventory);

#endif
