/* Says which real function holds an address, from all that an ELF file knows apart from DWARF: its
 * symbol tables and those of its debug files, its stubs and its unwind tables. */
#ifndef PERCH_OBJECT_FUNCTION_NAMES_H
#define PERCH_OBJECT_FUNCTION_NAMES_H

#include "base/arena.h"
#include "object/binary.h"
#include "profile/model.h"

struct function_names;

/* Reads the binary's symbols. It must outlive them. */
struct function_names *function_names_new(const struct binary *binary);
/* Accepts NULL. */
void function_names_free(struct function_names *names);
/* Adds the symbols of a debug file, which must outlive them too. */
void function_names_add(struct function_names *names, const struct binary *debug);
/* The name may be in `arena`. Once the binary is written to, only what was read before counts. */
bool function_names_find(struct function_names *names, uint64_t address, struct arena *arena,
                         struct profile_function *function);
/* What a call through that slot of the global offset table reaches, or NULL. */
const char *function_names_of_slot(struct function_names *names, uint64_t slot);

#endif
