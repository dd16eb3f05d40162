/* A code object: a binary, or one lifetime of a piece of JIT code. */
#ifndef PERCH_UNWIND_CODE_H
#define PERCH_UNWIND_CODE_H

#include "profile/model.h"

/* Whoever makes one owns it. The recorder holds on to none after a sample, so it may be freed at
 * any time between samples. */
struct code {
    struct profile_object description;
    /* Names an offset when its frame is first seen in a segment: inlined functions first, the real
     * one last. They need last only until the next call. 0 leaves it as "module+0xOFFSET". */
    size_t (*name)(struct code *code, uint64_t offset, const struct profile_location **locations);

    /* The recorder's; zero at first. */
    uint32_t segment, object;
    struct name_memo *names; /* if names are kept from one segment to the next */
};

#endif
