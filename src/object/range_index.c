#include "object/range_index.h"

#include "base/search.h"

void range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint64_t value) {
    vec_push(&index->ranges, (struct indexed_range){start, end, value});
    index->sorted = false;
}

static int by_start_and_value(const void *left, const void *right) {
    const struct indexed_range *a = left, *b = right;
    return a->start != b->start ? ORDER_OF(a->start, b->start) : ORDER_OF(a->value, b->value);
}

static void sort(struct range_index *index) {
    vec_sort(&index->ranges, by_start_and_value);
    uint64_t reach = 0;
    vec_each (range, &index->ranges)
        range->reach = reach = MAX_OF(reach, range->end);
    index->sorted = true;
}

const struct indexed_range *range_index_find(struct range_index *index, uint64_t address) {
    if (!index->sorted)
        sort(index);
    const struct indexed_range *ranges = index->ranges.items;
    size_t end = COUNT_WHILE(index->ranges.count, i, ranges[i].start <= address);
    while (end-- > 0 && ranges[end].reach > address)
        if (ranges[end].end > address)
            return &ranges[end];
    return NULL;
}

void range_index_free(struct range_index *index) {
    vec_free(&index->ranges);
}
