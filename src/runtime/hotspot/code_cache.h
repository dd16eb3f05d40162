#ifndef PERCH_RUNTIME_HOTSPOT_CODE_CACHE_H
#define PERCH_RUNTIME_HOTSPOT_CODE_CACHE_H

#include "runtime/hotspot/blob.h"

/* The blob whose code held `address` at the time of the sample; NULL if that cannot be known. */
struct blob *code_cache_find(struct vm *vm, uint64_t address);

#endif
