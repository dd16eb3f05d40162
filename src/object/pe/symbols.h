/* The names that a PE file holds itself. Neither kind has sizes. */
#ifndef PERCH_OBJECT_PE_SYMBOLS_H
#define PERCH_OBJECT_PE_SYMBOLS_H

#include "base/arena.h"
#include "object/pe/file.h"
#include "object/symbol_table.h"

/* Adds the exported code, with its names in `arena`. */
void pe_exports_read(const struct pe_file *file, struct symbol_table *table, struct arena *arena);
/* Likewise the COFF table, which MinGW leaves in. Returns whether local functions were in it: if
 * not, code between the symbols may be functions that lost theirs. */
bool pe_coff_symbols_read(const struct pe_file *file, struct symbol_table *table,
                          struct arena *arena);
/* What the loader puts in that slot of an import table, in `arena`; or NULL. One that is imported
 * by number is "library.dll#12". */
const char *pe_import_at(const struct pe_file *file, uint64_t slot, struct arena *arena);

#endif
