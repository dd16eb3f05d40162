/* Names from a map of GNU ld or lld, or from the output of nm. A zeroed map is empty. */
#ifndef PERCH_IMPORT_CAPTURE_LINKER_MAP_H
#define PERCH_IMPORT_CAPTURE_LINKER_MAP_H

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"
#include "object/symbol_table.h"
#include "profile/model.h"

#include <stdio.h>

struct linker_map {
    struct arena names;
    struct symbol_table functions; /* those whose end is certain */
    struct symbol_table files;     /* the rest of the code, named after its object file */
    struct map addresses;
};

/* `file` must be seekable. With `thumb`, the lowest bit of a symbol is no part of its address. */
bool linker_map_read(struct linker_map *map, FILE *file, bool thumb, struct error *error);
void linker_map_free(struct linker_map *map);

/* Code that the map does not name is "FILE.o". Where the map tells the start of a function but not
 * its end, so that static ones may follow unseen, it is "FILE.o from FUNCTION". Both are marked
 * FUNCTION_UNNAMED. */
bool linker_map_find(struct linker_map *map, uint64_t address, struct profile_function *function);
/* Whether any symbol, assignment or section begins or ends there. */
bool linker_map_mentions(const struct linker_map *map, uint64_t address);

#endif
