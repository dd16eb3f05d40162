/* Turns a recording into requests: a profile for each event, service and container, or several
 * where one would pass Pyroscope's limits. */
#ifndef PERCH_PUSH_PROFILES_H
#define PERCH_PUSH_PROFILES_H

#include "base/buffer.h"
#include "push/labels.h"

#include <stdio.h>

struct profile_maker {
    const struct label_set *labels; /* for every profile; they outrank those that are worked out */
    bool names_processes;           /* by a root frame, as a service may have many */
    void (*take)(void *context, const struct buffer *request, uint64_t samples);
    void *context;
    uint64_t lost; /* samples that the pieces so far say they lack */
};

/* Closes `piece`. */
bool profiles_make(struct profile_maker *maker, FILE *piece, struct error *error);

#endif
