/* A thread with a huge stack that often leaves the CPU cannot have all of that copied each time. If
 * such a wait turns out to be long, the stack is read from outside, at no cost to the thread. */
#ifndef PERCH_SAMPLER_BPF_CUT_WAITS_H
#define PERCH_SAMPLER_BPF_CUT_WAITS_H

#include "base/buffer.h"
#include "base/map.h"
#include "sampler/raw_event.h"

/* A zeroed one is empty. */
struct cut_waits {
    struct map by_tid;
    struct buffer bytes;
};

/* For every sample. `whole_size` is 0 unless it is a wait's, and was cut. */
void cut_waits_note(struct cut_waits *waits, const struct raw_event *event, size_t whole_size);
void cut_waits_complete(struct cut_waits *waits, struct raw_sink *sink);
void cut_waits_free(struct cut_waits *waits);

#endif
