/* One-shot inflation of a zlib stream: by libdeflate, which is twice as fast, if the build has it.
 */
#ifndef PERCH_OBJECT_INFLATE_H
#define PERCH_OBJECT_INFLATE_H

#include "base/cursor.h"

/* False unless `stream` gives exactly `size` bytes. */
bool inflate_exactly(struct cursor stream, void *bytes, size_t size);

#endif
