/* Which methods and lines the code of a compiled method came from. The compiler keeps a record at
 * each call and safepoint, or with DebugNonSafepoints wherever the answer changes. A record stands
 * for the code that ends at its address. */
#ifndef PERCH_RUNTIME_HOTSPOT_SCOPES_H
#define PERCH_RUNTIME_HOTSPOT_SCOPES_H

#include "runtime/hotspot/blob.h"

/* Innermost first. */
struct scope {
    const struct blob *blob;
    size_t count;
    struct profile_location locations[];
};

/* Whether the compiler made a record for a call that returns to `address`. */
bool scopes_has_record(const struct blob *blob, uint64_t address);
/* NULL if one of the methods can no longer be known. `*ends_record` tells whether `address` is the
 * last byte that its record stands for, as the last byte of a call is. */
const struct scope *scopes_find(struct blob *blob, uint64_t address, bool *ends_record);
/* Names an offset that scopes_find has found. */
size_t scopes_name(struct code *code, uint64_t offset, const struct profile_location **locations);

#endif
