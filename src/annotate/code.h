/* The machine code of a recording's objects, which must be the very code that was sampled. It comes
 * from the recording, the cache of binaries, the binary's own path, or the running kernel. */
#ifndef PERCH_ANNOTATE_CODE_H
#define PERCH_ANNOTATE_CODE_H

#include "object/binary_cache.h"
#include "object/symbolizer.h"
#include "profile/profile.h"

struct object_code;

struct code_origins {
    const struct profile *profile;
    struct binary_cache *cache;
    struct debug_server *server;
    const char *kernel_memory, *kernel_symbols; /* paths */
};

/* Never fails; object_code_read says what is wrong. `origins` must outlive it. */
struct object_code *object_code_open(const struct code_origins *origins, uint32_t object);
/* Accepts NULL. */
void object_code_free(struct object_code *code);

/* Fills the empty `bytes` with the code of `function`, whose size must be set. */
bool object_code_read(struct object_code *code, const struct profile_function *function,
                      struct buffer *bytes, struct error *error);
/* NULL if there is no binary. */
struct symbolizer *object_code_symbolizer(const struct object_code *code);
/* The function lasts until the next call. */
bool object_code_function(struct object_code *code, uint64_t address,
                          struct profile_function *function);
/* A source that is newer than this may not be the one that was compiled. 0 if unknown. */
uint64_t object_code_built(const struct object_code *code);

#endif
