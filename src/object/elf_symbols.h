#ifndef PERCH_OBJECT_ELF_SYMBOLS_H
#define PERCH_OBJECT_ELF_SYMBOLS_H

#include "object/symbol_table.h"

#include <libelf.h>

/* Adds the code symbols of .symtab and .dynsym. Their names belong to `elf`. Returns whether local
 * functions were among them: if not, code between the symbols may be functions that lost theirs. */
bool elf_symbols_read(Elf *elf, struct symbol_table *table);

#endif
