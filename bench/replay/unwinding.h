/* perch's walk beside libdw's. */
#ifndef PERCH_BENCH_REPLAY_UNWINDING_H
#define PERCH_BENCH_REPLAY_UNWINDING_H

#include "capture.h"

/* Prints "stacks COUNT SAME FRAMES BYTES": how many stacks both walk alike, and the frames and
 * bytes of those. Then, for each pass over them, "pass OWN LIBDW" in nanoseconds. */
bool compare_unwinders(const struct capture *capture, struct error *error);

#endif
