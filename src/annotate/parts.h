/* Where a symbol's samples are. It may have several ranges of code: a cold part, clones, overloads,
 * each compilation by a JIT, and the functions that it is inlined into. */
#ifndef PERCH_ANNOTATE_PARTS_H
#define PERCH_ANNOTATE_PARTS_H

#include "analysis/selection.h"

struct spot {
    uint64_t address;
    uint32_t frame; /* one of the profile's at this address */
    struct cost self, calls;
    bool begins_instruction; /* a sample was taken here; a caller's address is inside its call */
};

struct part {
    uint32_t object;
    struct profile_function function; /* the real one; it has a size, and holds every spot */
    uint32_t symbol;                  /* the real function's */
    struct cost self, calls;
    VEC(struct spot) spots; /* in order */
};

typedef VEC(struct part) part_vec;

/* Hottest first. */
void parts_gather(const struct analysis *analysis, const cell_vec *cells, uint32_t symbol,
                  part_vec *parts);
void parts_free(part_vec *parts);

#endif
