/* The function table of a Go program, for names and for walking. */
#include "walking.h"

#include "object/go_table.h"
#include "runtime/go_stepper.h"
#include "unwind/frame_pointer.h"

enum { PLACE_COUNT = 8, PLACE_STEP = 7 };

static void name_address(const struct go_table *table, uint64_t address) {
    struct go_function function;
    if (!go_table_find(table, address, &function))
        return;
    location_vec locations = {0};
    go_table_locate(table, &function, address, &locations);
    vec_each (location, &locations) {
        fuzz_touch(location->function.name);
        fuzz_touch(location->file);
    }
    vec_free(&locations);
}

void fuzz(struct cursor input) {
    struct binary *binary = binary_open(fuzz_descriptor(input), "it", -1, NULL);
    struct go_table *table = binary ? go_table_load(binary) : NULL;
    struct stepper otherwise = {step_unknown_code};
    struct stepper *stepper = table ? go_stepper_new(binary, &otherwise) : NULL;
    for (uint64_t i = 0; stepper && i < PLACE_COUNT; i++) {
        name_address(table, binary_entry(binary) + i * PLACE_STEP);
        walk_in_binary(binary, stepper, binary_entry(binary) + i * PLACE_STEP);
    }
    if (stepper)
        stepper->free(stepper);
    go_table_free(table);
    binary_free(binary);
}
