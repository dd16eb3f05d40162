#ifndef PERCH_OBJECT_ELF_BINARY_H
#define PERCH_OBJECT_ELF_BINARY_H

#include "object/binary.h"

#include <gelf.h>

/* A new handle for the caller to elf_end, or NULL. Each thread takes one of its own. */
Elf *binary_begin_elf(const struct binary *binary);

static inline size_t elf_word_size(Elf *elf) {
    return gelf_getclass(elf) == ELFCLASS64 ? 8 : 4;
}

#endif
