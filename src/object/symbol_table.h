/* Symbols by address, whatever format they came from. A zeroed table is empty. */
#ifndef PERCH_OBJECT_SYMBOL_TABLE_H
#define PERCH_OBJECT_SYMBOL_TABLE_H

#include "base/vec.h"

#include <stdbool.h>

/* Reasons to prefer another name for the same code, weakest first. */
enum symbol_flag {
    SYMBOL_WEAK = 1 << 0,
    SYMBOL_LOCAL = 1 << 1,
    SYMBOL_DIRECT = 1 << 2, /* not an indirect function, which shares its resolver's address */
    SYMBOL_OLD_VERSION = 1 << 3,
    SYMBOL_LABEL = 1 << 4,   /* not declared to be a function */
    SYMBOL_UNSIZED = 1 << 5, /* `size` is only a limit; the next symbol ends it too */
    SYMBOL_BOUNDARY = 1 << 6 /* names nothing, but ends an unsized symbol before it */
};

struct symbol {
    uint64_t start;
    const char *name; /* borrowed */
    uint32_t size;
    uint32_t flags;
};

struct symbol_table {
    VEC(struct symbol) symbols;
    uint64_t *reach; /* for each symbol, the highest end of the sized ones up to it */
};

void symbol_table_add(struct symbol_table *table, struct symbol symbol);
/* The symbol that covers `address`: a sized one before an unsized one, the innermost of nested
 * ones, and of aliases the most public, whatever order they were added in. */
bool symbol_table_find(struct symbol_table *table, uint64_t address, struct symbol *found);
/* The first symbol that starts beyond `address`, or NULL. Only after symbol_table_find. */
const struct symbol *symbol_table_after(const struct symbol_table *table, uint64_t address);
/* Leaves it empty and usable. */
void symbol_table_free(struct symbol_table *table);

#endif
