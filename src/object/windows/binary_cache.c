/* No copies are kept on Windows: annotate reads the binary where it was. */
#include "object/binary_cache.h"

struct binary_cache *binary_cache_new(void) {
    return NULL;
}

void binary_cache_free(struct binary_cache *cache) {
}

void binary_cache_keep(struct binary_cache *cache, const struct binary *binary) {
}

void binary_cache_note_sources(struct binary_cache *cache, const struct binary *binary,
                               const struct profile_location *locations, size_t count) {
}

struct binary *binary_cache_find(struct binary_cache *cache, const char *build_id,
                                 const char *path) {
    return NULL;
}

enum source_match binary_cache_match_source(struct binary_cache *cache, const char *build_id,
                                            const char *file, const struct buffer *contents) {
    return SOURCE_UNKNOWN;
}
