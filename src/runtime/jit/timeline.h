/* What code was at which address when, by one file's account. Runtimes tell only of new code: a
 * piece lasts, address by address, until another is put over it. */
#ifndef PERCH_RUNTIME_JIT_TIMELINE_H
#define PERCH_RUNTIME_JIT_TIMELINE_H

#include "base/map.h"
#include "base/vec.h"

#include <stdbool.h>

enum { PIECE_NAME_LIMIT = 4096 };

/* One lifetime of a piece of code. */
struct piece {
    uint64_t start, size;
    uint64_t earliest, latest; /* it came between these times */
    /* Where a dump has its machine code and its records of lines and unwind data; else 0. */
    uint64_t code_at, lines_at, unwind_at;
    uint64_t loaded_at; /* its address before any move */
    uint64_t serial;    /* the timeline's version that added it */
    uint32_t users;     /* it is not pruned while there are any */
    bool doubtful;      /* it may not have been there at all times after `latest` */
    bool replaced;      /* long ago; see timeline_prune */
    const char *name;
};

typedef VEC(struct piece *) piece_vec;

/* A zeroed timeline is empty. */
struct timeline {
    struct map granules; /* from a block of addresses to the pieces in it */
    piece_vec pieces;    /* all of them, in order of arrival */
    piece_vec large;     /* those that are in no granule */
    uint64_t version;    /* counts additions */
    uint64_t large_version;
    size_t memory, prune_at;
};

/* Adds a copy of `piece`, which is later than all before it. NULL if its range is impossible, or
 * the timeline is full. */
struct piece *timeline_add(struct timeline *timeline, const struct piece *piece, const char *name);
/* The last piece that was put at an address, or NULL. */
struct piece *timeline_newest(const struct timeline *timeline, uint64_t address);
/* The version of the last addition that may have changed what is known of an address. */
uint64_t timeline_version_at(const struct timeline *timeline, uint64_t address);

struct verdict {
    struct piece *piece; /* the one that was there for most of the time; NULL if none ever was */
    bool doubtful;       /* one with another name may have been there, or an unknown one */
    bool early;          /* the time begins before any piece had come */
    uint64_t until;      /* for an instant: when the verdict is next to change */
};

/* What was at an address from `first` to `last`. */
struct verdict timeline_find(const struct timeline *timeline, uint64_t address, uint64_t first,
                             uint64_t last);

/* If there is enough to gain: marks the pieces that were replaced before `horizon`, and frees
 * the unused ones that an earlier call marked. */
void timeline_prune(struct timeline *timeline, uint64_t horizon);
void timeline_free(struct timeline *timeline);

#endif
