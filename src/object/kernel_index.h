/* The symbols of the running kernel proper, kept from one run to the next: the kernel takes tens of
 * milliseconds to list them, and they stay as they are until it stops. Those of modules and BPF
 * programs do not, and are left out. */
#ifndef PERCH_OBJECT_KERNEL_INDEX_H
#define PERCH_OBJECT_KERNEL_INDEX_H

#include "object/symbol_table.h"
#include "object/table_cache.h"

#define LIVE_KERNEL_SYMBOLS "/proc/kallsyms"

/* Absent also if the kernel now hides its addresses. */
struct cached_table kernel_index_find(void);
/* `symbols` must be in order of address, or nothing is kept. */
void kernel_index_keep(const struct symbol *symbols, size_t count);
/* Adds the symbols that decide the name at `address`, each with that `size`. Their names last as
 * long as the index, and an empty string follows each. */
void kernel_index_around(struct cached_table index, uint64_t address, uint32_t size,
                         struct symbol_table *table);

#endif
