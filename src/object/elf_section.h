/* Sections by name. Their contents are read past libelf, which keeps every byte that it has read,
 * and which knows zstd only from version 0.189 on. */
#ifndef PERCH_OBJECT_ELF_SECTION_H
#define PERCH_OBJECT_ELF_SECTION_H

#include "base/buffer.h"
#include "object/elf_binary.h"
#include "unwind/cfi.h"

#include <gelf.h>

/* The section of that name, unless it is absent from the file. These three accept a NULL `elf`. */
Elf_Scn *elf_find_section(Elf *elf, const char *name);
/* False unless a section of that name has contents. */
bool elf_section_header(Elf *elf, const char *name, GElf_Shdr *header);
/* Its addresses; else zeros. */
struct address_range elf_section_range(Elf *elf, const char *name);

/* Fills the empty `contents`, which stay empty if there is no such section. A compressed section
 * (zlib, zstd, or the older .zdebug) is unpacked. `elf` is a handle of `binary`. */
bool elf_section_read(const struct binary *binary, Elf *elf, const char *name,
                      struct buffer *contents, struct error *error);
/* Zeros that take no memory until they are written. False if the size is absurd. */
bool elf_section_allocate(struct buffer *contents, uint64_t size);
/* What its compressed sections claim to unpack to; the sum stops once it is over the limit. */
uint64_t elf_sections_unpacked_size(const struct binary *binary, Elf *elf);

#endif
