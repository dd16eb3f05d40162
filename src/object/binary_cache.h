/* Copies of the user's own sampled binaries, by build ID, so that a recording can be annotated
 * after a rebuild; and checksums of their sources, so that an edited one is known for what it is.
 * For one thread at a time. Failures are quiet: annotate says what it lacks. */
#ifndef PERCH_OBJECT_BINARY_CACHE_H
#define PERCH_OBJECT_BINARY_CACHE_H

#include "base/buffer.h"
#include "object/binary.h"
#include "profile/model.h"

/* The cache's size in megabytes; 0 keeps nothing. */
#define CACHE_SIZE_VARIABLE "PERCH_CACHE_MB"

/* In bytes. */
uint64_t cache_size_limit(void);

struct binary_cache;

/* Touches no file yet. */
struct binary_cache *binary_cache_new(void);
/* Accepts NULL. */
void binary_cache_free(struct binary_cache *cache);

/* Call once for each sampled binary. It passes over those that are not worth keeping. */
void binary_cache_keep(struct binary_cache *cache, const struct binary *binary);
/* Call with what symbolizer_locate gave for a binary, after binary_cache_keep. Cheap for files that
 * it has seen. */
void binary_cache_note_sources(struct binary_cache *cache, const struct binary *binary,
                               const struct profile_location *locations, size_t count);

/* The kept copy, known as `path`, for the caller to binary_free; or NULL. */
struct binary *binary_cache_find(struct binary_cache *cache, const char *build_id,
                                 const char *path);

enum source_match { SOURCE_DIFFERS, SOURCE_UNKNOWN, SOURCE_SAME };

/* Whether `contents` are what the source `file` of that build held when it was profiled. */
enum source_match binary_cache_match_source(struct binary_cache *cache, const char *build_id,
                                            const char *file, const struct buffer *contents);

enum { SOURCE_SIZE_LIMIT = 64 << 20 };

#endif
