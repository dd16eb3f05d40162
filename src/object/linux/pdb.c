#include "object/pe/pdb.h"

const bool pdb_is_supported = false;

struct pdb *pdb_open(const struct pe_file *file, struct error *warning) {
    return NULL;
}

void pdb_close(struct pdb *pdb) {
}

void pdb_locate(struct pdb *pdb, uint64_t address, const struct profile_function *known,
                struct arena *arena, location_vec *locations) {
}
