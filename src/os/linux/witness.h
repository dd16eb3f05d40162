/* Nothing in a signal says whether it was sent to perch alone or to its process group, yet the
 * command must get it exactly once. So an idle process waits in the group, and is asked. */
#ifndef PERCH_OS_LINUX_WITNESS_H
#define PERCH_OS_LINUX_WITNESS_H

#include <stdbool.h>

/* A zeroed witness sees nothing. */
struct witness {
    int pid, channel;
};

/* The signals to watch for must be blocked. It ends when perch does. */
void witness_start(struct witness *witness);
/* Whether it has had the signal since it was last asked. */
bool witness_saw(const struct witness *witness, int signal);
void witness_stop(struct witness *witness);

#endif
