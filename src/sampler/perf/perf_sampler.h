/* The sampler on perf_event_open. */
#ifndef PERCH_SAMPLER_PERF_PERF_SAMPLER_H
#define PERCH_SAMPLER_PERF_PERF_SAMPLER_H

#include "sampler/sampler.h"

extern const struct sampler_kind perf_sampler_kind;

#endif
