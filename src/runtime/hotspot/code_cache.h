#ifndef PERCH_RUNTIME_HOTSPOT_CODE_CACHE_H
#define PERCH_RUNTIME_HOTSPOT_CODE_CACHE_H

#include "runtime/hotspot/blob.h"

/* The blob whose code held `address` at the time of the sample; NULL if that cannot be known. */
struct blob *code_cache_find(struct vm *vm, uint64_t address);

/* The short way for most frames: a return address that has a record and a name, as it is met again.
 * NULL means only that the long way must be taken. */
struct blob *code_cache_find_call_site(struct vm *vm, uint64_t return_address);
void code_cache_add_call_site(struct blob *blob, uint64_t return_address);

#endif
