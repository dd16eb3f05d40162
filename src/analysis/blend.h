/* Puts parts of several recordings into one profile, where equal frames and stacks are one. It is
 * cheap enough to do for every refresh of a live view. */
#ifndef PERCH_ANALYSIS_BLEND_H
#define PERCH_ANALYSIS_BLEND_H

#include "base/map.h"
#include "profile/profile.h"

/* A profile, with a hash of the contents of each thing in it. */
struct blend_source {
    struct profile *profile;
    uint64_t *threads, *objects, *functions, *frames, *stacks;
};

/* Takes `profile` over. */
struct blend_source blend_source_new(struct profile *profile);
void blend_source_free(struct blend_source *source);

/* Zeroed but for `profile`, which is the caller's, and borrows the sources' strings. */
struct blend {
    struct profile *profile;
    struct map threads, objects, functions, frames, stacks; /* ids, by hash */
    u32_vec pending;
};

/* These give the id in the blend of a source's thread or stack. */
uint32_t blend_thread(struct blend *blend, const struct blend_source *source, uint32_t thread);
uint32_t blend_stack(struct blend *blend, const struct blend_source *source, uint32_t stack);
/* Frees all but the profile. */
void blend_finish(struct blend *blend);

#endif
