/* The kernel's list of tracepoints. */
#ifndef PERCH_EVENT_TRACEFS_H
#define PERCH_EVENT_TRACEFS_H

#include "base/error.h"

struct tracefs {
    char *events;   /* the folder that holds the subsystems */
    int private_fd; /* or -1 if the system's own mount is used */
};

/* Where tracefs is not mounted, root gets a mount that is attached nowhere and seen by nobody else.
 * The error names the command that would give access. */
bool tracefs_open(struct tracefs *tracefs, struct error *error);
void tracefs_close(struct tracefs *tracefs);

/* The names of a tracepoint's own fields, between commas, for the caller to free. */
char *tracepoint_field_names(const char *format);

#endif
