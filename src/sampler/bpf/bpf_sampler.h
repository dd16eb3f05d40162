/* The sampler that has BPF copy the stacks for perf events. */
#ifndef PERCH_SAMPLER_BPF_BPF_SAMPLER_H
#define PERCH_SAMPLER_BPF_BPF_SAMPLER_H

#include "sampler/sampler.h"

extern const struct sampler_kind bpf_sampler_kind;

bool bpf_sampler_suits(const struct sampling_request *request, struct error *error);
/* Loads the programs and unloads them, without attaching them to anything. */
bool bpf_sampler_try(struct error *error);

#endif
