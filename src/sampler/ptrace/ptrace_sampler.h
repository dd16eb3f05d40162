/* The sampler that stops running threads for a moment, with ptrace. */
#ifndef PERCH_SAMPLER_PTRACE_PTRACE_SAMPLER_H
#define PERCH_SAMPLER_PTRACE_PTRACE_SAMPLER_H

#include "sampler/sampler.h"

extern const struct sampler_kind ptrace_sampler_kind;

#endif
