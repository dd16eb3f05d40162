/* What a foreign file may expand to, in bytes of memory or their worth in work: a fixed amount, and
 * a multiple of its size. Compression and references would else let a small file take any amount.
 */
#ifndef PERCH_BASE_ALLOWANCE_H
#define PERCH_BASE_ALLOWANCE_H

#include "base/error.h"

#include <stdint.h>

/* Sets the fixed amount. */
#define ALLOWANCE_VARIABLE "PERCH_EXPANSION_MB"

enum { ALLOWANCE_MEGABYTES = 256, ALLOWANCE_RATIO = 256 };

struct allowance {
    uint64_t left;
    bool is_spent; /* stays set */
};

struct allowance allowance_for(uint64_t file_size);

/* For more bytes of the file. */
static inline void allowance_grow(struct allowance *allowance, uint64_t size) {
    allowance->left += ALLOWANCE_RATIO * size;
}

/* False once more has been asked for than there was. */
static inline bool allowance_take(struct allowance *allowance, uint64_t amount) {
    allowance->is_spent |= amount > allowance->left;
    allowance->left -= MIN_OF(amount, allowance->left);
    return !allowance->is_spent;
}

/* The same answer, with the reason and the remedy. */
bool allowance_check(const struct allowance *allowance, struct error *error);

#endif
