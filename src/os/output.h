/* A result file that replaces an earlier one only once it is known to be good. Until then it has a
 * temporary name beside its final one. "-" is standard output; a device or a pipe is written as is.
 * A link or a pipe that another user has left under the name is refused.
 */
#ifndef PERCH_OS_OUTPUT_H
#define PERCH_OS_OUTPUT_H

#include "base/error.h"

#include <stdio.h>

enum output_kind {
    OUTPUT_DOCUMENT,
    OUTPUT_RECORDING, /* private to its owner; the file that it replaces is kept as PATH.old */
    OUTPUT_APPENDED,  /* replaces nothing: it is written in place, after what is there */
};

struct output;

struct output *output_open(const char *path, enum output_kind kind, struct error *error);
FILE *output_stream(const struct output *output);
/* Flushes, and gives the file its final name. Writing may go on. */
bool output_publish(struct output *output, struct error *error);
/* Publishes, closes and frees; false if any write failed. */
bool output_close(struct output *output, struct error *error);
/* Renames a recording to PATH.old, as output_publish does; true if there is none. */
bool output_keep_previous(const char *path, struct error *error);
/* Closes and frees, and removes the file unless it was published. Accepts NULL. */
void output_abandon(struct output *output);

#endif
