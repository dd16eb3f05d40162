/* The headers of a PE image, in a file or as loaded. Addresses are relative to the image's base. */
#ifndef PERCH_OBJECT_PE_HEADERS_H
#define PERCH_OBJECT_PE_HEADERS_H

#include "base/arch.h"
#include "base/vec.h"

#include <stdbool.h>

struct pe_reader {
    /* False unless all of it can be read. */
    bool (*read)(const struct pe_reader *reader, uint64_t offset, void *bytes, size_t size);
    bool is_loaded; /* offsets are addresses, not places in the file */
};

struct pe_section {
    uint32_t address, size;
    uint32_t file_offset, file_size; /* no more than `size`; the rest is zeros */
    bool is_code;
};

struct pe_directory {
    uint32_t address, size;
};

enum {
    PE_EXPORTS,
    PE_IMPORTS,
    PE_PDATA = 3,
    PE_DEBUG = 6,
    PE_DELAYED_IMPORTS = 13,
    PE_DIRECTORIES
};
enum { PE_GUID_SIZE = 16, PE_PDB_PATH_SIZE = 1024 };

/* Ties an image to its PDB. */
struct pe_codeview {
    bool is_present;
    uint8_t guid[PE_GUID_SIZE];
    uint32_t age;
    char pdb_path[PE_PDB_PATH_SIZE]; /* as the linker wrote it; may be "" */
};

/* What tells builds apart that have no CodeView record. */
struct pe_stamp {
    uint32_t time, image_size, checksum;
};

struct pe_headers {
    enum arch arch;
    size_t word_size;
    uint32_t entry;
    struct pe_stamp stamp;
    uint32_t symbols_offset, symbol_count; /* of the COFF table, which is in the file only */
    struct pe_directory directories[PE_DIRECTORIES];
    VEC(struct pe_section) sections;
    struct pe_codeview codeview;
};

/* False, with `headers` zeroed, if this is no PE image. */
bool pe_headers_read(struct pe_headers *headers, const struct pe_reader *reader);
void pe_headers_free(struct pe_headers *headers);
/* NULL if the address is in none. */
const struct pe_section *pe_section_at(const struct pe_headers *headers, uint64_t address);

#endif
