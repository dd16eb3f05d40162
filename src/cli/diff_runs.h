/* Records two shell commands in turn, for diff. */
#ifndef PERCH_CLI_DIFF_RUNS_H
#define PERCH_CLI_DIFF_RUNS_H

#include "analysis/change.h"
#include "base/error.h"
#include "base/vec.h"

struct runs_request {
    uint64_t count;
    const char *commands[SIDE_COUNT];
    const char *folder; /* where to keep the recordings, or NULL */
    /* For record; NULL or false leaves its default. */
    const char *frequency, *event, *sampler;
    bool wall;
};

/* Zeroed at first. */
struct recorded_runs {
    string_vec files[SIDE_COUNT];
    char *temporary_folder;
};

/* Fails as soon as a command does. */
bool runs_record(const struct runs_request *request, struct recorded_runs *runs,
                 struct error *error);
/* Also removes the files, if they are in a temporary folder. */
void recorded_runs_free(struct recorded_runs *runs);

#endif
