/* Where a binary's unwind tables say that its functions are, whether or not they have symbols. */
#ifndef PERCH_OBJECT_ELF_FUNCTIONS_H
#define PERCH_OBJECT_ELF_FUNCTIONS_H

#include "object/elf_binary.h"
#include "unwind/cfi.h"

struct elf_functions;

/* Loads on first use. `binary` must outlive it. For one thread at a time. */
struct elf_functions *elf_functions_new(const struct binary *binary);
/* Accepts NULL. */
void elf_functions_free(struct elf_functions *functions);
/* The last function that starts at or before `address`, which may end before it; zeros if none. */
struct address_range elf_functions_before(struct elf_functions *functions, uint64_t address);
/* Its start alone, which takes no read of the file. */
uint64_t elf_functions_start_before(struct elf_functions *functions, uint64_t address);

#endif
