#ifndef PERCH_IMPORT_GZIP_H
#define PERCH_IMPORT_GZIP_H

#include "import/importer.h"

/* Has an importer's shape, but writes the file's contents, not a recording. */
extern const struct importer gzip_unpacker;

#endif
