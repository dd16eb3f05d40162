/* Java stacks from HotSpot, by the tables that the VM exports for debuggers. It is only read. */
#ifndef PERCH_RUNTIME_HOTSPOT_HOTSPOT_H
#define PERCH_RUNTIME_HOTSPOT_HOTSPOT_H

#include "runtime/kind.h"

extern const struct runtime_kind hotspot_kind;

#endif
