/* The part of output.h that differs by system. */
#ifndef PERCH_OS_OUTPUT_FILE_H
#define PERCH_OS_OUTPUT_FILE_H

#include "os/output.h"

struct output {
    char *path;
    char *temporary; /* NULL once published, and for what is written in place */
    enum output_kind kind;
    FILE *stream;
    const char *objection; /* why it was not opened, if errno does not say */
};

/* Opens the stream for `path` and `kind`, and sets `temporary` if it is not written in place. May
 * replace `path` by the file that it leads to. NULL with errno set on failure. */
FILE *output_file_open(struct output *output);

#endif
