/* For the targets that read a whole binary. */
#ifndef PERCH_TESTS_FUZZ_BINARIES_H
#define PERCH_TESTS_FUZZ_BINARIES_H

#include "object/symbolizer.h"
#include "walking.h"

enum { PLACE_COUNT = 8, PLACE_STEP = 13 };

static inline void name_address(struct symbolizer *symbolizer, uint64_t address) {
    struct profile_function function;
    if (symbolizer_function(symbolizer, address, &function))
        fuzz_touch(function.name);
    const struct profile_location *locations;
    size_t count = symbolizer_locate(symbolizer, address, &locations);
    for (size_t i = 0; i < count; i++) {
        fuzz_touch(locations[i].function.name);
        fuzz_touch(locations[i].file ? locations[i].file : "");
    }
    symbolizer_slot(symbolizer, address);
}

/* Names places in the code before the entry point, and walks from them. */
static inline void read_binary(struct cursor input, const char *path) {
    struct binary *binary = binary_open(fuzz_descriptor(input), path, -1, NULL);
    if (!binary)
        return;
    struct symbolizer *symbolizer = symbolizer_new(binary);
    struct stepper *stepper = binary_stepper_new(binary);
    symbolizer_may_have_lines(symbolizer);
    for (uint64_t i = 0; i < PLACE_COUNT; i++) {
        uint64_t address = binary_entry(binary) - i * PLACE_STEP;
        name_address(symbolizer, address);
        walk_in_binary(binary, stepper, address);
    }
    stepper->free(stepper);
    symbolizer_free(symbolizer);
    binary_free(binary);
}

#endif
