/* The BPF programs, loaded into the kernel, and the memory that they share with perch. */
#ifndef PERCH_SAMPLER_BPF_COPIER_H
#define PERCH_SAMPLER_BPF_COPIER_H

#include "base/error.h"
#include "base/vec.h"
#include "sampler/bpf/shared.h"

struct copier {
    struct bpf_object *object;
    int sample_program, ring;
    struct copier_state *state;
    int_vec links;
};

/* Fills in the kernel's and the machine's part of `settings`. The programs on the scheduler are at
 * work once this returns. `ring_size` is a power of two. */
bool copier_load(struct copier *copier, struct copier_settings *settings, size_t ring_size,
                 struct error *error);
/* Has a perf event, and all that inherit it, run the program in place of writing a sample. */
bool copier_attach(const struct copier *copier, int event);
/* The same for a clock that ticks whichever task runs: only targets pass. */
bool copier_attach_filtered(struct copier *copier, int event);
void copier_add_target(struct copier *copier, uint32_t tid);
/* Takes the programs off the scheduler and the clocks. */
void copier_detach(struct copier *copier);
/* Accepts a zeroed one. */
void copier_free(struct copier *copier);

#endif
