/* Names, lines and inlined functions from a PE file's PDB, which only Windows' DbgHelp reads. That
 * library allows one thread at a time in the whole process. */
#ifndef PERCH_OBJECT_PE_PDB_H
#define PERCH_OBJECT_PE_PDB_H

#include "base/arena.h"
#include "object/locations.h"
#include "object/pe/file.h"

struct pdb;

extern const bool pdb_is_supported;

/* Searches the symbol path, which may take long. NULL if there is no PDB of this very build;
 * trouble that the user should hear of goes in `warning`. `file` must outlive it. */
struct pdb *pdb_open(const struct pe_file *file, struct error *warning);
/* Accepts NULL. */
void pdb_close(struct pdb *pdb);
/* Adds what is at `address`, with strings in `arena`; nothing if the PDB does not know. `known` is
 * the function there by the file's own tables, or zeros. */
void pdb_locate(struct pdb *pdb, uint64_t address, const struct profile_function *known,
                struct arena *arena, location_vec *locations);

#endif
