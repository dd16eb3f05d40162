/* Says which real function holds an address, from all that a PE file knows without its PDB. */
#ifndef PERCH_OBJECT_PE_NAMES_H
#define PERCH_OBJECT_PE_NAMES_H

#include "base/arena.h"
#include "object/pe/file.h"
#include "profile/model.h"

struct pe_names;

/* Reads the binary's symbols. It must outlive them. */
struct pe_names *pe_names_new(const struct binary *binary);
/* Accepts NULL. */
void pe_names_free(struct pe_names *names);
const struct pe_file *pe_names_file(const struct pe_names *names);
/* The name may be in `arena`. Ask binary_is_unchanged afterwards. */
bool pe_names_find(struct pe_names *names, uint64_t address, struct arena *arena,
                   struct profile_function *function);

#endif
