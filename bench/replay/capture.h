/* The raw events of one run of a command, stack bytes included, kept in memory. */
#ifndef PERCH_BENCH_REPLAY_CAPTURE_H
#define PERCH_BENCH_REPLAY_CAPTURE_H

#include "base/error.h"
#include "sampler/raw_event.h"

typedef VEC(struct raw_event *) event_vec;

/* Of the process that was sampled last. */
struct capture {
    struct raw_sink sink;
    uint32_t pid;
    event_vec mappings, samples;
};

bool capture_command(struct capture *capture, const char *const *command, struct error *error);
void capture_free(struct capture *capture);

#endif
