/* Words for what the signal sampler cannot see. A gap is an area_gap or a preload_verdict. */
#ifndef PERCH_SAMPLER_SIGNAL_GAPS_H
#define PERCH_SAMPLER_SIGNAL_GAPS_H

#include "base/buffer.h"
#include "sampler/raw_event.h"
#include "sampler/signal/area.h"

/* What follows a program's name: "is linked statically". */
const char *gap_text(unsigned gap);

/* The programs that had each gap. Zeroed at first. */
struct gaps {
    string_vec programs[GAP_COUNT];
};

void gaps_add(struct gaps *gaps, unsigned gap, const char *program);
/* Emits a note for each kind of gap that there was. Many programs block signals for a moment, so
 * that is told only if `time_is_missing`. */
void gaps_tell(const struct gaps *gaps, bool time_is_missing, struct raw_sink *sink);
void gaps_free(struct gaps *gaps);

#endif
