/* What a source of profiles provides. A new one is a file, and a row in import.c. */
#ifndef PERCH_IMPORT_IMPORTER_H
#define PERCH_IMPORT_IMPORTER_H

#include "base/allowance.h"
#include "base/cursor.h"

#include <stdio.h>

enum { IMPORT_HEAD_SIZE = 64 * 1024 };
/* What the writer keeps for each, to be taken from the allowance. */
enum { IMPORT_STACK_COST = 32, IMPORT_FRAME_COST = 256 };

#define UNKNOWN_FORMAT "not a perch recording, perf.data, pprof or folded stacks"

struct import_options {
    const char *image; /* the firmware's ELF file or linker map, or NULL */

    /* Of the file as it was given, before unpacking; import_as_recording sets them. */
    struct allowance *allowance;
    uint64_t written; /* since 1970 */
};

struct importer {
    /* `head` is the file's first IMPORT_HEAD_SIZE bytes, or all of a shorter one. */
    bool (*recognises)(struct cursor head);
    /* Writes a recording to `output`. `input` is seekable and at its start; both stay the caller's.
     * Caveats go into the recording as notes. The caller puts the file's name before an error. */
    bool (*run)(FILE *input, const struct import_options *options, FILE *output,
                struct error *error);
};

extern const struct importer perf_data_importer, capture_importer, pprof_importer, folded_importer;

#endif
