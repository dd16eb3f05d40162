#ifndef PERCH_OBJECT_ELF_SYMBOLIZER_H
#define PERCH_OBJECT_ELF_SYMBOLIZER_H

#include "object/symbolizer.h"

/* Names from symbol tables, Go's table and DWARF, in the binary and in its debug files. */
struct symbolizer *elf_symbolizer_new(const struct binary *binary);

#endif
