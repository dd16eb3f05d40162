/* The names that offsets in one binary were given. Each piece of a series must name its frames
 * afresh, and most of them were in the piece before. Bounded; a zeroed memo is empty. */
#ifndef PERCH_RECORDER_NAME_MEMO_H
#define PERCH_RECORDER_NAME_MEMO_H

#include "base/intern.h"
#include "profile/writer.h"

/* A location in a chain of inlined calls. Chains share their outer links. */
struct memo_link {
    struct written_location written;
    uint32_t segment; /* in which `written` holds */
    uint32_t outer;   /* 0 for the real function */
    struct profile_location location;
};

struct name_memo {
    struct map by_offset; /* to the id of the innermost link */
    struct intern_table locations, texts;
    VEC(struct memo_link) links; /* by the id in `locations`, less 1 */
};

/* A name is reached through a series of places in memory. To ask for many names, go through them
 * all for each stage in turn first. */
enum memo_stage { MEMO_SLOT, MEMO_LINK, MEMO_TEXT, MEMO_STAGES };
void name_memo_prefetch(const struct name_memo *memo, uint64_t offset, enum memo_stage stage);

/* Gives `frame` the name of `offset`; false if that is not known. `segment` is the writer's. */
bool name_memo_write(struct name_memo *memo, uint64_t offset, struct writer *writer,
                     uint32_t segment, uint32_t frame);
/* Replaces what the offset had. Everything is copied. */
void name_memo_put(struct name_memo *memo, uint64_t offset,
                   const struct profile_location *locations, size_t count);
/* Leaves it empty and usable. */
void name_memo_free(struct name_memo *memo);

#endif
