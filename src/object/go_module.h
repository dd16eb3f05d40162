/* Finds the description of itself that a Go program holds (runtime.moduledata). It is the one way
 * to the function table that works for every linker and build mode without symbols. */
#ifndef PERCH_OBJECT_GO_MODULE_H
#define PERCH_OBJECT_GO_MODULE_H

#include "object/binary.h"

struct go_module {
    bool since_1_20; /* the layouts changed then */
    size_t word_size;
    uint64_t table, table_end;
    uint64_t text;          /* functions start relative to this */
    uint64_t function_data; /* and their inlining trees relative to this */
};

bool go_module_find(const struct binary *binary, struct go_module *module);

#endif
