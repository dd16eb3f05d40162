#include "object/table_cache.h"

#include "base/intern.h"
#include "base/text.h"
#include "object/binary_cache.h"
#include "os/cache_folder.h"

#include <inttypes.h>

#define FOLDER "tables"

enum { SHARE_OF_CACHE = 4, LARGEST_SHARE = 4 };

/* Follows the contents in the file. */
struct trailer {
    uint8_t zeros[16];
    uint64_t checksum;
};

static char *file_name(const char *kind, struct cursor key) {
    return xasprintf("%s-%016" PRIx64, kind, hash_bytes(key.next, key.left));
}

/* A crash can leave a file of the right size whose blocks were never written. */
static struct trailer trailer_of(struct cursor key, struct cursor contents) {
    return (struct trailer){.checksum = hash_bytes(key.next, key.left) ^
                                        hash_bytes(contents.next, contents.left)};
}

static uint64_t folder_limit(void) {
    return cache_size_limit() / SHARE_OF_CACHE;
}

struct cached_table table_cache_find(const char *kind, struct cursor key) {
    struct cache_folder *folder = folder_limit() ? cache_folder_open(FOLDER, false) : NULL;
    char *name = file_name(kind, key);
    size_t size = 0;
    const uint8_t *bytes = folder ? cache_folder_map(folder, name, &size) : NULL;
    free(name);
    cache_folder_close(folder);
    if (bytes && size > sizeof(struct trailer)) {
        struct cached_table table = {bytes, size - sizeof(struct trailer)};
        struct trailer expected = trailer_of(key, cursor_over(bytes, table.size));
        if (memcmp(bytes + table.size, &expected, sizeof expected) == 0)
            return table;
    }
    cache_folder_unmap(bytes, size);
    return (struct cached_table){0};
}

void table_cache_keep(const char *kind, struct cursor key, struct cursor contents) {
    uint64_t limit = folder_limit();
    struct cache_folder *folder =
        contents.left < limit / LARGEST_SHARE ? cache_folder_open(FOLDER, true) : NULL;
    if (!folder)
        return;
    struct trailer trailer = trailer_of(key, contents);
    const struct cursor parts[] = {contents, cursor_over(&trailer, sizeof trailer)};
    char *name = file_name(kind, key);
    cache_folder_write(folder, name, parts, COUNT_OF(parts), limit);
    free(name);
    cache_folder_close(folder);
}

void cached_table_release(struct cached_table *table) {
    cache_folder_unmap(table->bytes, table->size + sizeof(struct trailer));
    *table = (struct cached_table){0};
}
