/* The BPF programs' samples as raw events. */
#ifndef PERCH_SAMPLER_BPF_SAMPLES_H
#define PERCH_SAMPLER_BPF_SAMPLES_H

#include "base/cursor.h"
#include "sampler/bpf/shared.h"
#include "sampler/raw_event.h"

struct register_layout copied_register_layout(void);
/* Fills in all but the event's number and weight; the sample points into the record. */
void copied_sample_decode(struct cursor record, struct raw_sample *sample);

#endif
