/* A PE file's .pdata, and the rest of what the stepper asks of it. */
#ifndef PERCH_OBJECT_PE_TABLES_H
#define PERCH_OBJECT_PE_TABLES_H

#include "object/pe/file.h"
#include "unwind/pdata.h"

struct pe_tables {
    struct pdata_source source; /* its `free` frees all of this */
    struct pe_file file;
    bool is_loaded;
    VEC(struct pdata_entry) entries; /* in order */
    VEC(struct address_range) roots;
};

/* Loads on first use. `binary` must outlive them. For one thread at a time. */
struct pe_tables *pe_tables_new(const struct binary *binary);
/* From the end of the last entry at or before `address` to the start of the next, within its
 * section. Zeros if the address has an entry or is not code. */
struct address_range pe_tables_gap(struct pe_tables *tables, uint64_t address);
/* The function that has an entry for `address`, with its parts that follow one another; or zeros. A
 * part that lies elsewhere gives the same. */
struct address_range pe_tables_function(struct pe_tables *tables, uint64_t address);

#endif
