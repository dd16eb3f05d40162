#ifndef PERCH_BASE_SEARCH_H
#define PERCH_BASE_SEARCH_H

#include <stddef.h>

/* Binary search: for how many values of `index`, from 0 to below `count`, the condition holds. It
 * must hold up to some index, and for none after. */
#define COUNT_WHILE(count, index, condition)                             \
    ({                                                                   \
        size_t search_low = 0, search_high = (count);                    \
        while (search_low < search_high) {                               \
            size_t(index) = search_low + (search_high - search_low) / 2; \
            if (condition)                                               \
                search_low = (index) + 1;                                \
            else                                                         \
                search_high = (index);                                   \
        }                                                                \
        search_low;                                                      \
    })

#endif
