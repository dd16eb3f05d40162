#ifndef PERCH_SAMPLER_ETW_WINDOWS_ETW_SAMPLER_H
#define PERCH_SAMPLER_ETW_WINDOWS_ETW_SAMPLER_H

#include "sampler/sampler.h"

/* The kernel's own timer and stack walks, for administrators. */
extern const struct sampler_kind etw_sampler_kind;

#endif
