#include "base/allowance.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

static uint64_t fixed_megabytes(void) {
    const char *text = getenv(ALLOWANCE_VARIABLE);
    uint64_t megabytes;
    return text && text_to_u64(text, &megabytes) ? MIN_OF(megabytes, UINT32_MAX)
                                                 : ALLOWANCE_MEGABYTES;
}

struct allowance allowance_for(uint64_t file_size) {
    struct allowance allowance = {fixed_megabytes() * MIB};
    allowance_grow(&allowance, file_size);
    return allowance;
}

bool allowance_check(const struct allowance *allowance, struct error *error) {
    return !allowance->is_spent ||
           error_set(error,
                     "it expands to more than %" PRIu64 " MB plus %d times its size; if you trust "
                     "it, allow more with " ALLOWANCE_VARIABLE,
                     fixed_megabytes(), ALLOWANCE_RATIO);
}
