#include "recorder/address_space.h"

#include "base/search.h"

/* The index of the first range that ends after `address`. */
static size_t first_ending_after(const address_space *space, uint64_t address) {
    return COUNT_WHILE(space->count, i, space->items[i].end <= address);
}

const struct code_range *address_space_find(const address_space *space, uint64_t address) {
    size_t index = first_ending_after(space, address);
    return index < space->count && space->items[index].start <= address ? &space->items[index]
                                                                        : NULL;
}

/* Makes `address` a boundary, and gives the index of the first range at or after it. */
static size_t split_at(address_space *space, uint64_t address) {
    size_t index = first_ending_after(space, address);
    if (index == space->count || space->items[index].start >= address)
        return index;
    struct code_range upper = space->items[index];
    upper.start = space->items[index].end = address;
    vec_insert(space, index + 1, upper);
    return index + 1;
}

void address_space_map(address_space *space, struct code_range range) {
    if (range.start >= range.end)
        return;
    size_t first = split_at(space, range.start), end = split_at(space, range.end);
    vec_remove(space, first, end - first);
    vec_insert(space, first, range);
}
