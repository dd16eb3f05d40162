/* The stubs through which a binary calls other libraries. Linkers order and size them as they like,
 * so a stub is named by decoding which slot it jumps through. */
#ifndef PERCH_OBJECT_ELF_PLT_H
#define PERCH_OBJECT_ELF_PLT_H

#include "object/elf_binary.h"

struct elf_plt;

struct plt_stub {
    uint64_t start, size;
    uint64_t slot;
};

/* What the dynamic linker puts in a slot. */
struct slot_target {
    const char *symbol; /* belongs to the Elf */
    uint64_t address;   /* if there is no symbol: of a function here, or of its resolver */
};

/* `binary` and its handle `elf` must outlive it. */
struct elf_plt *elf_plt_new(const struct binary *binary, Elf *elf);
/* Accepts NULL. */
void elf_plt_free(struct elf_plt *plt);
/* Whether the address is in a section of stubs. Reads nothing. */
bool elf_plt_holds(const struct elf_plt *plt, uint64_t address);
/* False if the address is in no stub. */
bool elf_plt_find(struct elf_plt *plt, uint64_t address, struct plt_stub *stub);
/* False if `slot` is not in the global offset table. */
bool elf_plt_target(struct elf_plt *plt, uint64_t slot, struct slot_target *target);

#endif
