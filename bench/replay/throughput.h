/* The whole recorder, from its queue to its file, fed as by a large machine. */
#ifndef PERCH_BENCH_REPLAY_THROUGHPUT_H
#define PERCH_BENCH_REPLAY_THROUGHPUT_H

#include "capture.h"

/* Records into `path` what 128 processes would give that are each at another point of the captured
 * run, at `rate` samples a second in all. The recorder has seen the run once before. Prints
 * "offer PATH WARM_UP OFFERED NANOSECONDS CPU_NANOSECONDS". */
bool offer_samples(const struct capture *capture, uint64_t rate, const char *path,
                   struct error *error);

#endif
