/* Unwinding by DWARF call-frame information. */
#ifndef PERCH_UNWIND_CFI_H
#define PERCH_UNWIND_CFI_H

#include "unwind/walk.h"

/* One decoded operation of a DWARF expression. */
struct cfi_op {
    uint8_t atom;
    uint16_t offset; /* in the encoded expression, for branches */
    uint64_t number, number2;
};

enum cfi_how { CFI_SAME, CFI_UNDEFINED, CFI_SAVED_AT, CFI_VALUE };

/* How to get one of the caller's values: an expression among the row's operations. */
struct cfi_rule {
    enum cfi_how how;
    uint16_t first, count;
};

enum { CFI_OP_LIMIT = 256 };

struct cfi_row {
    uint64_t end; /* of the addresses that it holds for */
    bool signal_frame;
    struct cfi_rule cfa, return_address, registers[REGISTER_COUNT];
    size_t op_count;
    struct cfi_op ops[CFI_OP_LIMIT];
};

struct address_range {
    uint64_t start, end;
};

/* What a binary's headers say of code that has no row. */
enum code_role {
    ROLE_NONE,
    ROLE_FUNCTION_START,
    ROLE_STUB,  /* in a procedure linkage table */
    ROLE_ENTRY, /* at or just after the program's entry point */
};

/* A binary's unwind tables. Addresses are as linked. */
struct cfi_source {
    /* Only the registers whose bits are in `wanted` need be filled in. */
    bool (*row)(struct cfi_source *source, uint64_t address, uint32_t wanted, struct cfi_row *row);
    /* The last function with a table that starts at or before `address`; zeros if there is none. */
    struct address_range (*function_before)(struct cfi_source *source, uint64_t address);
    enum code_role (*role)(struct cfi_source *source, uint64_t address);
    void (*free)(struct cfi_source *source);
};

/* Takes over `source`. Rules are worked out on first use and kept, so share the stepper among all
 * processes that map the binary. */
struct stepper *cfi_stepper_new(struct cfi_source *source);

#endif
