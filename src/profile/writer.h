/* Writes a recording. Ids hold within one segment. Strings are copied, and cut at 64 KB. One thread
 * at a time may use a writer. A failed write is remembered, and given by the next flush. */
#ifndef PERCH_PROFILE_WRITER_H
#define PERCH_PROFILE_WRITER_H

#include "base/error.h"
#include "profile/model.h"

#include <stdio.h>

struct writer;

/* Begins a recording in `file`, which stays the caller's, and its first segment. `start` is
 * monotonic and `start_wall` the same instant since 1970; either is 0 if unknown. */
struct writer *writer_new(FILE *file, uint64_t start, uint64_t start_wall);
/* Compresses less hard from here on. */
void writer_prefer_speed(struct writer *writer);
/* Writes what is pending, and forgets every id. */
void writer_begin_segment(struct writer *writer, uint64_t start, uint64_t start_wall);
/* Writes what is pending, so that all of it survives the process. `now` is how far the segment has
 * come; 0 if unknown. */
bool writer_flush(struct writer *writer, uint64_t now, struct error *error);
/* Flushes, and marks the recording as complete. */
bool writer_finish(struct writer *writer, uint64_t now, struct error *error);
/* Accepts NULL. */
void writer_free(struct writer *writer);

/* A later value replaces an earlier one, except that notes add up. */
void writer_set_property(struct writer *writer, const char *key, const char *value);
/* Events, threads and objects are numbered from 0. Equal threads get one id. */
uint32_t writer_add_event(struct writer *writer, const struct profile_event *event);
void writer_add_tally(struct writer *writer, uint32_t event, enum tally tally, uint64_t amount);
uint32_t writer_thread(struct writer *writer, const struct profile_thread *thread);
uint32_t writer_add_object(struct writer *writer, const struct profile_object *object);
/* Keeps an object's machine code, at any time after the object. Code over 16 MB is left out. */
void writer_keep_code(struct writer *writer, uint32_t object, uint64_t start, const uint8_t *code,
                      size_t size);

/* A frame's offset is an address as its object was linked; for a caller, one within the call
 * instruction. `is_new` (may be NULL) tells a frame that has yet to be named. */
uint32_t writer_frame(struct writer *writer, uint32_t object, uint64_t offset, bool *is_new);
/* A hint that writer_frame will soon be asked for this one. */
void writer_prefetch_frame(const struct writer *writer, uint32_t object, uint64_t offset);
/* Names a frame, at any time: innermost inlined function first, the real one last. A later name
 * replaces an earlier one. A frame that is never named reads as "module+0xOFFSET". */
void writer_name_frame(struct writer *writer, uint32_t frame,
                       const struct profile_location *locations, size_t count);

struct written_location {
    uint32_t function, file, line;
};

/* The same in two steps, for a caller that keeps the ids. At most INLINE_DEPTH_LIMIT locations. */
struct written_location writer_location(struct writer *writer,
                                        const struct profile_location *location);
void writer_name_frame_by_ids(struct writer *writer, uint32_t frame,
                              const struct written_location *locations, size_t count);

/* Stacks grow from the root. This gives 0, the empty stack, for one that is whole, and else a stack
 * of one "[truncated]" frame. */
uint32_t writer_stack_root(struct writer *writer, enum truncation reason);
uint32_t writer_stack(struct writer *writer, uint32_t callers, uint32_t frame);

/* Samples should come roughly in order of time, which makes them small. */
void writer_add_sample(struct writer *writer, const struct profile_sample *sample);

#endif
