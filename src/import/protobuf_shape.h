#ifndef PERCH_IMPORT_PROTOBUF_SHAPE_H
#define PERCH_IMPORT_PROTOBUF_SHAPE_H

#include "base/cursor.h"

/* Whether a file that begins with `head` is laid out as a pprof profile, which has no magic. */
bool has_pprof_shape(struct cursor head);

#endif
