/* Gives walked stacks their ids in the recording, defining and naming each frame on first sight. */
#ifndef PERCH_RECORDER_CATALOG_H
#define PERCH_RECORDER_CATALOG_H

#include "profile/writer.h"
#include "unwind/code.h"
#include "unwind/walk.h"

struct catalog {
    struct writer *writer;
    uint32_t segment; /* counts from 1; ids that were given in another are void */
};

struct memo_frame {
    uint64_t offset;
    uint32_t object, stack;
};

/* A thread's last stack. The next one mostly shares its callers, which then need no look-up. */
struct stack_memo {
    uint32_t segment, root;
    VEC(struct memo_frame) frames; /* root first */
};

/* Frames are leaf first. */
struct frame_list {
    const struct walk_frame *items;
    size_t count;
};

uint32_t catalog_stack(struct catalog *catalog, struct stack_memo *memo, enum truncation truncation,
                       struct frame_list user, struct frame_list kernel);
/* Replaces a frame's name. Writes nothing for code that this segment has not seen. */
void catalog_name(struct catalog *catalog, const struct code *code, uint64_t offset,
                  const struct profile_location *locations, size_t count);
void catalog_keep_code(struct catalog *catalog, struct code *code);

#endif
