#ifndef PERCH_RUNTIME_HOTSPOT_STUB_NAMES_H
#define PERCH_RUNTIME_HOTSPOT_STUB_NAMES_H

#include "runtime/hotspot/blob.h"

/* Names an offset in a blob that is no compiled method. Intrinsics, array copies and the like share
 * a few blobs, and have names of their own if the VM's list of them can be found. */
size_t stub_name(struct code *code, uint64_t offset, const struct profile_location **locations);

#endif
