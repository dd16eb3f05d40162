/* Java methods, by the address of the VM's record of each. */
#ifndef PERCH_RUNTIME_HOTSPOT_METHOD_H
#define PERCH_RUNTIME_HOTSPOT_METHOD_H

#include "runtime/hotspot/vm.h"

#define UNKNOWN_BYTECODE UINT32_MAX

struct method {
    struct code code; /* as the interpreter runs it: an offset is the index of a bytecode */
    struct tenure tenure;
    unsigned jdk;
    const char *name, *file;
    uint64_t loader_serial;
    /* An interpreter's frame points to both. A native method has no bytecodes. */
    uint64_t bytecodes, pool_cache;
    uint32_t bytecode_size;
    struct cursor lines;
    struct profile_location named;
};

/* The method that was at `address` at the time of the sample; NULL if that cannot be known. */
struct method *method_find(struct vm *vm, uint64_t address);
/* The same, for when the sample shows that what method_find gave is out of date. */
struct method *method_read_again(struct vm *vm, uint64_t address);

struct profile_location method_location(const struct method *method, uint32_t bytecode);

#endif
