#ifndef PERCH_OBJECT_ELF_RELOCATIONS_H
#define PERCH_OBJECT_ELF_RELOCATIONS_H

#include "object/elf_binary.h"

/* What the dynamic linker is asked to put at `place`. */
struct relocation {
    uint64_t place;
    uint32_t symbol; /* an index in .dynsym, or 0 */
    bool relative;   /* the addend is an address, and is all there is to it */
    bool has_addend; /* if not, it stands at the place */
    uint64_t addend;
};

typedef void relocation_visitor(void *context, const struct relocation *relocation);

/* Visits those of the section ".rela" or ".rel" followed by `suffix`, in constant memory. */
void elf_relocations_visit(const struct binary *binary, Elf *elf, const char *suffix,
                           relocation_visitor *visit, void *context);

#endif
