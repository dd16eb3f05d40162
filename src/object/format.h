/* What differs from one object format to another. Each platform lists those that it can read. */
#ifndef PERCH_OBJECT_FORMAT_H
#define PERCH_OBJECT_FORMAT_H

#include "base/vec.h"
#include "object/binary.h"

/* Bytes of the file that are loaded at `address`. */
struct segment {
    uint64_t address, file_offset, size;
    bool is_code;
};

struct binary_layout {
    enum arch arch;
    uint64_t entry;
    bool is_mapped_whole;   /* a mapping of the file's start holds each segment at its address */
    uint64_t unpacked_size; /* of all its compressed sections */
    char *build_id;
    VEC(struct segment) segments;
};

struct object_format {
    /* False, with nothing to free, if the file is not of this format. */
    bool (*read_layout)(const struct binary *binary, struct binary_layout *layout);
    struct stepper *(*stepper_new)(const struct binary *binary);
    struct symbolizer *(*symbolizer_new)(const struct binary *binary);
};

extern const struct object_format elf_format, pe_format;
/* Ends in NULL. */
extern const struct object_format *const object_formats[];
/* For "... is not": "an ELF file". */
extern const char object_formats_phrase[];

#endif
