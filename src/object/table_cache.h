/* Keeps tables that are dear to make and the same in every run, such as unpacked debug sections.
 * Any thread may call. Failures are quiet, and a damaged table is one that is not there. */
#ifndef PERCH_OBJECT_TABLE_CACHE_H
#define PERCH_OBJECT_TABLE_CACHE_H

#include "base/cursor.h"

/* A zeroed one is absent. At least 16 zero bytes follow the contents. */
struct cached_table {
    const uint8_t *bytes;
    size_t size;
};

/* `key` holds all that the table depends on; `kind` is a word for the file's name. */
struct cached_table table_cache_find(const char *kind, struct cursor key);
void table_cache_keep(const char *kind, struct cursor key, struct cursor contents);
/* Leaves it absent. */
void cached_table_release(struct cached_table *table);

#endif
