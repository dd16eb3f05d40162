#include "inlined.h"

FRAME uint64_t in_other_file(uint64_t x) {
    return x & 1 ? in_between(x, (int)(x % 7)) : innermost(x + 1);
}
