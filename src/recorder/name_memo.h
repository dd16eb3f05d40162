/* The names that offsets in one binary were given. Each piece of a series must name its frames
 * afresh, and most of them were in the piece before. Bounded; a zeroed memo is empty. */
#ifndef PERCH_RECORDER_NAME_MEMO_H
#define PERCH_RECORDER_NAME_MEMO_H

#include "base/intern.h"
#include "profile/model.h"

struct name_memo {
    struct map by_offset; /* to an id in `answers` */
    struct intern_table answers, texts;
};

/* How many locations the offset has; 0 if it is not known. They last until the next change. */
size_t name_memo_get(const struct name_memo *memo, uint64_t offset,
                     const struct profile_location **locations);
/* Replaces what the offset had. Everything is copied. */
void name_memo_put(struct name_memo *memo, uint64_t offset,
                   const struct profile_location *locations, size_t count);
/* Leaves it empty and usable. */
void name_memo_free(struct name_memo *memo);

#endif
