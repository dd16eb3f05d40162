/* Samples by holding each thread for a moment. It needs no rights beyond those to the process. */
#ifndef PERCH_SAMPLER_WINDOWS_SUSPEND_SAMPLER_H
#define PERCH_SAMPLER_WINDOWS_SUSPEND_SAMPLER_H

#include "sampler/sampler.h"

extern const struct sampler_kind suspend_sampler_kind;

#endif
