/* The symbols of the running kernel, kept from one run to the next, as it takes tens of
 * milliseconds to list them. The kernel's own hold until it stops, and its modules' until one is
 * loaded or removed. Those of BPF programs come and go, and are left out. */
#ifndef PERCH_OBJECT_KERNEL_INDEX_H
#define PERCH_OBJECT_KERNEL_INDEX_H

#include "base/buffer.h"
#include "object/symbol_table.h"
#include "object/table_cache.h"

#define LIVE_KERNEL_SYMBOLS "/proc/kallsyms"

enum kernel_part { KERNEL_PROPER, KERNEL_MODULES };

/* All that the part's symbols now depend on, for the caller to free. Empty if that is unknown. */
struct buffer kernel_index_key(enum kernel_part part);
/* Absent also if the kernel now hides its addresses. */
struct cached_table kernel_index_find(enum kernel_part part);
/* `key` is from before the symbols were read. Nothing is kept if it has changed since, or if they
 * are not in order of address. */
void kernel_index_keep(enum kernel_part part, const struct buffer *key,
                       const struct symbol *symbols, size_t count);
/* "[name]", or "" for the kernel proper. It follows the symbol's name, in a list and in an index.
 */
const char *kernel_symbol_module(const struct symbol *symbol);
/* Adds the symbols that decide the name at `address`, each with that `size`. Their names last as
 * long as the index. */
void kernel_index_around(struct cached_table index, uint64_t address, uint32_t size,
                         struct symbol_table *table);

#endif
