/* A private folder under the user's cache, of bounded size. Nothing in it is needed, so failures
 * are quiet. Several processes may use it at once. Names have no slashes. */
#ifndef PERCH_OS_CACHE_FOLDER_H
#define PERCH_OS_CACHE_FOLDER_H

#include "base/cursor.h"

struct cache_folder;

/* perch/NAME under XDG_CACHE_HOME or ~/.cache. NULL if it is absent and `create` is false, or if
 * others could steer what is written there. */
struct cache_folder *cache_folder_open(const char *name, bool create);
/* Accepts NULL. */
void cache_folder_close(struct cache_folder *folder);

/* A descriptor for reading, or -1. The file then counts as recently used. */
int cache_folder_read(struct cache_folder *folder, const char *name);
/* Copies the file `fd` with its time of writing, once it has dropped the least recently used files
 * so that the folder stays within `limit` bytes. A file that changes meanwhile is not kept. */
bool cache_folder_copy(struct cache_folder *folder, const char *name, int fd, uint64_t limit);
/* The same for a file made of `parts`. */
bool cache_folder_write(struct cache_folder *folder, const char *name, const struct cursor *parts,
                        size_t count, uint64_t limit);
/* A file's bytes, or NULL. They stay as they are when the file is replaced or dropped. */
const uint8_t *cache_folder_map(struct cache_folder *folder, const char *name, size_t *size);
/* Accepts NULL. */
void cache_folder_unmap(const uint8_t *bytes, size_t size);
void cache_folder_append(struct cache_folder *folder, const char *name, const void *bytes,
                         size_t size);

#endif
