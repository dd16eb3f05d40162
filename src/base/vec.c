#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t grown = *capacity + *capacity / 2 + 8;
    *capacity = MAX_OF(grown, needed);
    return xreallocarray(items, *capacity, item_size);
}

void *vec_set_count(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size) {
    if (wanted > *capacity || !items)
        items = vec_grow(items, capacity, wanted, item_size);
    if (wanted > *count)
        memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return items;
}

void string_vec_free(string_vec *strings) {
    vec_each (string, strings)
        free(*string);
    vec_free(strings);
}
