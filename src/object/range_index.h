/* Finds which of many address ranges holds an address. A zeroed index is empty. */
#ifndef PERCH_OBJECT_RANGE_INDEX_H
#define PERCH_OBJECT_RANGE_INDEX_H

#include "base/vec.h"

#include <stdbool.h>

struct indexed_range {
    uint64_t start, end;
    uint64_t value;
    uint64_t reach; /* the highest end up to here */
};

struct range_index {
    VEC(struct indexed_range) ranges;
    bool sorted;
};

void range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint64_t value);
/* Of several, the one that starts last, and then the one with the highest value. NULL if none. */
const struct indexed_range *range_index_find(struct range_index *index, uint64_t address);
/* Leaves it empty and usable. */
void range_index_free(struct range_index *index);

#endif
