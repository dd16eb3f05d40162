/* A task's own timer starts afresh with the task, and so never fires in one that ends within a
 * period. While the target is starting tasks, a clock on each CPU takes the timers' place. It does
 * not always, because it also interrupts idle CPUs and other programs. */
#ifndef PERCH_SAMPLER_BPF_CPU_CLOCKS_H
#define PERCH_SAMPLER_BPF_CPU_CLOCKS_H

#include "sampler/bpf/copier.h"
#include "sampler/perf/state.h"

struct cpu_clocks {
    struct channel *channel; /* NULL if they are of no use here */
    bool opened;
    uint64_t births, last_birth;
};

/* Adds their channel, after all others. */
void cpu_clocks_plan(struct cpu_clocks *clocks, struct perf_sampler *perf);
/* Starts or stops them, by the births since the last call. */
void cpu_clocks_update(struct cpu_clocks *clocks, struct perf_sampler *perf, struct copier *copier,
                       uint64_t now);

#endif
