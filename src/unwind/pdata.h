/* Unwinding by the tables of x64 Windows: .pdata lists the functions that are not leaves, and
 * .xdata says what their prologues do. Addresses are relative to the image's base. */
#ifndef PERCH_UNWIND_PDATA_H
#define PERCH_UNWIND_PDATA_H

#include "unwind/cfi.h"

/* A function or a part of one. */
struct pdata_entry {
    uint32_t start, end;
    uint32_t info; /* where its unwind information is; 0 in the entry that stands for none */
};

/* What an image knows of an address. */
struct pdata_place {
    struct address_range section; /* zeros if it is not code */
    struct pdata_entry entry;
    bool is_root; /* the system starts threads in this function */
};

struct pdata_source {
    /* False if the image has no tables that can be trusted. */
    bool (*find)(struct pdata_source *source, uint64_t address, struct pdata_place *place);
    /* Gives the number of bytes, which is less than `size` at the end of a section. */
    size_t (*read)(struct pdata_source *source, uint64_t address, void *bytes, size_t size);
    void (*free)(struct pdata_source *source);
};

/* Takes over `source`. Rules are worked out on first use and kept, so share the stepper among all
 * processes that map the image. */
struct stepper *pdata_stepper_new(struct pdata_source *source);

#endif
