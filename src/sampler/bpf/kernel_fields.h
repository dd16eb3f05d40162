/* Finds the fields that the BPF programs read, in the running kernel's description of its types. */
#ifndef PERCH_SAMPLER_BPF_KERNEL_FIELDS_H
#define PERCH_SAMPLER_BPF_KERNEL_FIELDS_H

#include "base/error.h"
#include "sampler/bpf/shared.h"

bool kernel_fields_find(__u32 offsets[KERNEL_FIELD_COUNT], struct error *error);

#endif
