/* The lines of a linker map or of nm's output, as sections and symbols. */
#ifndef PERCH_IMPORT_CAPTURE_MAP_LISTING_H
#define PERCH_IMPORT_CAPTURE_MAP_LISTING_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

#include <stdio.h>

enum listed_kind {
    LISTED_SECTION, /* an input section; the symbols that follow are in it */
    LISTED_SYMBOL,
    LISTED_BOUNDARY, /* data, or an address that the linker script names */
};

struct listed {
    enum listed_kind kind;
    uint64_t start, size; /* the size is 0 if unknown */
    const char *name, *file;
    bool is_local, is_weak;
};

struct map_listing {
    VEC(struct listed) entries;
    bool is_nm;
};

/* Strings go in `arena`. The caller frees `entries`, also on failure. */
bool map_listing_read(struct map_listing *listing, FILE *file, struct arena *arena,
                      struct error *error);

#endif
