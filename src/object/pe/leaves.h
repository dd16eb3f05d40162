/* Leaf functions have no entry in .pdata, so their bounds come from their machine code. */
#ifndef PERCH_OBJECT_PE_LEAVES_H
#define PERCH_OBJECT_PE_LEAVES_H

#include "object/pe/file.h"
#include "unwind/cfi.h"

/* The function that holds `address`, in a `stretch` of code that begins with a function or with
 * padding. In doubt a function ends early, so that it never takes in its neighbour. Zeros for
 * padding, and after bytes that are no instructions. */
struct address_range pe_leaf_at(const struct pe_file *file, struct address_range stretch,
                                uint64_t address);
/* If the instruction at `address` is a jump through a slot, as in an import's thunk: its size. */
size_t pe_thunk_at(const struct pe_file *file, uint64_t address, uint64_t *slot);

#endif
