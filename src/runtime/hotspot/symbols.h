/* Where libjvm.so keeps the variables that everything else is found by. */
#ifndef PERCH_RUNTIME_HOTSPOT_SYMBOLS_H
#define PERCH_RUNTIME_HOTSPOT_SYMBOLS_H

#include "object/binary.h"

enum vm_table { TABLE_FIELDS, TABLE_TYPES, TABLE_COUNT };

/* The variables that describe a table: its address, then offsets within one entry. */
enum table_variable {
    TABLE_START,
    TABLE_STRIDE,
    ENTRY_TYPE,
    ENTRY_VALUE, /* a field's offset, or a type's size */
    ENTRY_FIELD,
    ENTRY_FIELD_TYPE,
    ENTRY_ADDRESS,
    TABLE_VARIABLE_COUNT
};

/* Addresses in the process; 0 for what the library lacks. */
struct vm_symbols {
    uint64_t tables[TABLE_COUNT][TABLE_VARIABLE_COUNT];
    /* These are not exported, so a stripped library has none of them. */
    uint64_t marking_epoch, sweeps, arena_deaths, stub_list;
};

void vm_symbols_find(const struct binary *libjvm, uint64_t bias, struct vm_symbols *symbols);

#endif
