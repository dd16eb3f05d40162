/* The reader's own view of the files of a profile. */
#ifndef PERCH_PROFILE_SOURCE_H
#define PERCH_PROFILE_SOURCE_H

#include "base/cursor.h"
#include "profile/profile.h"

struct id_range {
    uint32_t first, count;
};

/* Where a segment's ids lie among the profile's. */
struct segment_ids {
    uint32_t segment;
    u32_vec events;
    struct id_range threads, objects, functions, frames, stacks;
    uint32_t frames_stacked;
    /* Only while its dictionaries are read. */
    text_vec strings;
    struct map events_of_kind;
};

struct profile_source {
    FILE *file;
    const char *name;
    uint64_t usable_size;
    VEC(struct segment_ids) segments;
};

/* Adds the tables of a dictionary chunk. False at a row that makes no sense or spends the
 * profile's allowance; earlier rows stay. */
bool dictionary_read(struct profile *profile, struct segment_ids *ids, struct cursor body);

/* Notes that the file is of no use from `offset` on. */
void source_mark_damaged(struct profile *profile, struct profile_source *source, uint64_t offset);

#endif
