#ifndef PERCH_CLI_RECORD_H
#define PERCH_CLI_RECORD_H

#include "cli/rotation.h"
#include "cli/sampling_options.h"
#include "push/push.h"

struct record_settings {
    struct sampling_settings sampling;
    const char *output; /* NULL if the pieces are only pushed */
    struct push_options push;
    struct rotation rotation;
    uint64_t keep;     /* pieces; 0 for all */
    uint64_t duration; /* 0 for no limit */
    int64_t delay;     /* negative to stay paused */
    bool paused, quiet;
};

/* Records, and returns the exit status. */
int record_run(struct record_settings *settings);

#endif
