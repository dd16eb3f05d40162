/* The sampler on CPU-time timers and SIGPROF, through a preloaded library. */
#ifndef PERCH_SAMPLER_SIGNAL_SIGNAL_SAMPLER_H
#define PERCH_SAMPLER_SIGNAL_SIGNAL_SAMPLER_H

#include "sampler/sampler.h"

extern const struct sampler_kind signal_sampler_kind;

#endif
