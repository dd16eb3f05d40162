/* Other tools' profiles as recordings, each recognised by its content. */
#ifndef PERCH_IMPORT_IMPORT_H
#define PERCH_IMPORT_IMPORT_H

#include "import/importer.h"

/* Takes over `input`, which must be seekable, and gives a recording of it at its start: a scratch
 * file, or `input` itself if it is one already. Any of them may be gzipped. `name` is for
 * messages. */
FILE *import_as_recording(FILE *input, const char *name, const struct import_options *given,
                          struct error *error);

#endif
