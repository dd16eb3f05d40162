/* For runtimes: whether a process does something because of a hint, or of its own accord. */
#ifndef PERCH_RUNTIME_HINTS_H
#define PERCH_RUNTIME_HINTS_H

#include "base/buffer.h"
#include "runtime/runtime.h"

/* A process that has fewer samples than this is not worth a note. */
enum { NOTEWORTHY_SAMPLES = 30 };

/* What a process was started with, as far as it can be known. A zeroed one has nothing. */
struct launch {
    bool hinted;        /* it has the variable as the hint set it, or with more added */
    struct buffer rest; /* its command line, perch's, and whatever else is in the variable */
};

/* Fills in a zeroed `launch`, for the hint that is in `variable`. */
void launch_read(struct launch *launch, const struct runtime_process *process,
                 const char *variable);
/* Whether the user may have given an option. An underscore counts as a hyphen. */
bool launch_mentions(struct launch *launch, const char *option);
void launch_free(struct launch *launch);

#endif
