/* A PE binary with its headers, read by address. */
#ifndef PERCH_OBJECT_PE_FILE_H
#define PERCH_OBJECT_PE_FILE_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "object/binary.h"
#include "object/pe/headers.h"

struct pe_file {
    const struct binary *binary;
    struct pe_headers headers;
};

/* `binary` must outlive it. If this fails, the file is usable and has nothing in it. */
bool pe_file_open(struct pe_file *file, const struct binary *binary);
void pe_file_close(struct pe_file *file);

/* These read `size` bytes, or as many as the section has: into `room`, or into a buffer. */
struct cursor pe_file_read(const struct pe_file *file, uint64_t address, void *room, size_t size);
struct cursor pe_file_load(const struct pe_file *file, uint64_t address, uint64_t size,
                           struct buffer *buffer);
bool pe_file_is_code(const struct pe_file *file, uint64_t address);

#endif
