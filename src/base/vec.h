/* Growable arrays. A zeroed one is empty; growing moves the items. The macros evaluate the vector
 * more than once. */
#ifndef PERCH_BASE_VEC_H
#define PERCH_BASE_VEC_H

#include "base/alloc.h"

#include <stdint.h>
#include <string.h>

#define VEC(type)               \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    } /* NOLINT(*-macro-parentheses) */

typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;
typedef VEC(int) int_vec;
typedef VEC(const char *) text_vec; /* borrowed strings */
typedef VEC(char *) string_vec;     /* owned strings */

ALLOCATES void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);
/* Sets the count; items that it adds are zeroed. */
ALLOCATES void *vec_set_count(void *items, size_t *count, size_t *capacity, size_t wanted,
                              size_t item_size);
/* Frees the strings too. */
void string_vec_free(string_vec *strings);

#define vec_reserve(vec, needed)                                                             \
    ((void)((needed) > (vec)->capacity || !(vec)->items                                      \
                ? (vec)->items =                                                             \
                      vec_grow((vec)->items, &(vec)->capacity, needed, sizeof *(vec)->items) \
                : 0))
/* The value must not refer to the same vector. */
#define vec_push(vec, ...) \
    (vec_reserve(vec, (vec)->count + 1), (void)((vec)->items[(vec)->count++] = (__VA_ARGS__)))
#define vec_resize(vec, wanted)                                                                 \
    ((void)((vec)->items = vec_set_count((vec)->items, &(vec)->count, &(vec)->capacity, wanted, \
                                         sizeof *(vec)->items)))
#define vec_insert(vec, index, ...)                              \
    (vec_reserve(vec, (vec)->count + 1),                         \
     memmove((vec)->items + (index) + 1, (vec)->items + (index), \
             ((vec)->count++ - (index)) * sizeof *(vec)->items), \
     (void)((vec)->items[index] = (__VA_ARGS__)))
#define vec_remove(vec, index, length)                                                            \
    ((void)((length) > 0 && memmove((vec)->items + (index), (vec)->items + (index) + (length),    \
                                    ((vec)->count - (index) - (length)) * sizeof *(vec)->items)), \
     (void)((vec)->count -= (length)))
#define vec_last(vec) ((vec)->items[(vec)->count - 1])
#define vec_sort(vec, compare) \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)
#define vec_free(vec) (free((vec)->items), (void)memset(vec, 0, sizeof *(vec)))
/* Declares `item` as a pointer to each item in turn. */
#define vec_each(item, vec)                                 \
    for (__typeof__((vec)->items + 0)(item) = (vec)->items; \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

#endif
