#ifndef PERCH_OBJECT_ELF_CFI_H
#define PERCH_OBJECT_ELF_CFI_H

#include "object/binary.h"
#include "unwind/cfi.h"

/* The rows of a binary's .eh_frame and .debug_frame, loaded on first use. `binary` must outlive the
 * source, which is for one thread at a time. */
struct cfi_source *elf_cfi_new(const struct binary *binary);

#endif
