/* The copies are for annotate, which Windows lacks. */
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
