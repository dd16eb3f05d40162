/* Recordings, opened for reading. The dictionaries are in memory, with every name bound; samples
 * stay in the files and are streamed. Ids index the vectors below, and are always in range.
 * Segments and files each bring their own threads, objects, frames and stacks, so equal ones may
 * stand under several ids: merge by name. Events are merged already. */
#ifndef PERCH_PROFILE_PROFILE_H
#define PERCH_PROFILE_PROFILE_H

#include "base/allowance.h"
#include "base/intern.h"
#include "profile/model.h"

#include <stdio.h>

/* A location, with its function as an id. */
struct profile_place {
    uint32_t function;
    uint32_t line;
    const char *file;
};

struct profile_frame {
    uint64_t offset;
    uint32_t object;
    uint32_t place_count; /* at least 1: inlined functions, innermost first, then the real one */
    const struct profile_place *places;
};

/* A leaf frame on a shorter stack, whose id is lower. Stack 0 is empty and has no frame. */
struct profile_stack {
    uint32_t callers, frame;
    uint32_t depth;             /* in frames, a "[truncated]" root included */
    enum truncation truncation; /* why it does not reach its entry point */
};

struct profile_property {
    const char *key, *value;
};

struct profile_segment {
    uint64_t start, end; /* monotonic; 0 if unknown */
    uint64_t start_wall;
    uint64_t shift; /* what profile_align_clocks has added to its times and its samples' */
    VEC(struct profile_property) properties;
};

struct profile {
    VEC(struct profile_segment) segments;
    VEC(struct profile_event) events;
    VEC(struct profile_thread) threads;
    VEC(struct profile_object) objects;
    VEC(struct profile_function) functions;
    VEC(struct profile_frame) frames;
    VEC(struct profile_stack) stacks;
    text_vec notes;      /* each once */
    text_vec damage;     /* a line for each file that is cut short or damaged; none if complete */
    uint64_t start, end; /* of all segments */
    uint64_t size;       /* of the files */

    struct arena arena;
    VEC(struct profile_source) sources;
    struct allowance allowance;
    struct intern_table known_notes, event_kinds;
    struct map event_ids; /* + 1, by kind and by which of a segment's events of that kind it is */
};

struct profile *profile_new(void);
/* Adds a recording, read up to its first torn or damaged chunk. `file` must be seekable, and is the
 * profile's to close from here on, also on failure, after which the profile can only be freed.
 * `name` is for messages. */
bool profile_add(struct profile *profile, FILE *file, const char *name, struct error *error);
/* For after the last recording: times from other hosts and boots are made to agree by the time of
 * day. */
void profile_align_clocks(struct profile *profile);
/* When the earliest segment began, since 1970; 0 if unknown. */
uint64_t profile_start_wall(const struct profile *profile);
/* Accepts NULL. */
void profile_free(struct profile *profile);

/* The first segment's that has it, or "". */
const char *profile_property(const struct profile *profile, const char *key);
const char *profile_segment_property(const struct profile_segment *segment, const char *key);

/* `sample` and its payload last until the call returns. */
typedef void sample_visitor(void *context, const struct profile_sample *sample);

/* Visits every sample in the order written; may be called again. Samples that make no sense end
 * their file, and add to `damage`. */
void profile_scan(struct profile *profile, sample_visitor *visit, void *context);

enum { SAMPLE_BATCH_LIMIT = 128 };

typedef void batch_visitor(void *context, const struct profile_sample *samples, size_t count);

/* The same, several samples at a time, for a visitor that would overlap its waits for memory. */
void profile_scan_batches(struct profile *profile, batch_visitor *visit, void *context);

/* How many samples `weight` and `observations` count as: a sample or a wait that stands for n
 * periods counts n. Sum first, then convert. */
static inline double profile_event_samples(const struct profile_event *event, uint64_t weight,
                                           uint64_t observations) {
    return event->period ? (double)weight / (double)event->period : (double)observations;
}

#endif
