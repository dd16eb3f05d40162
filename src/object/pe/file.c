#include "object/pe/file.h"

struct file_reader {
    struct pe_reader reader;
    const struct binary *binary;
};

static bool read_file(const struct pe_reader *reader, uint64_t offset, void *bytes, size_t size) {
    return binary_read_file(CONTAINER_OF(reader, struct file_reader, reader)->binary, offset, bytes,
                            size);
}

bool pe_file_open(struct pe_file *file, const struct binary *binary) {
    struct file_reader reader = {{read_file}, binary};
    file->binary = binary;
    return pe_headers_read(&file->headers, &reader.reader);
}

void pe_file_close(struct pe_file *file) {
    pe_headers_free(&file->headers);
}

/* How much the file has from `address` to the end of its section, and where. */
static uint64_t find_bytes(const struct pe_file *file, uint64_t address, uint64_t *offset) {
    const struct pe_section *section = pe_section_at(&file->headers, address);
    if (!section || address - section->address >= section->file_size)
        return 0;
    uint64_t end =
        MIN_OF((uint64_t)section->file_offset + section->file_size, binary_file_size(file->binary));
    *offset = section->file_offset + (address - section->address);
    return *offset < end ? end - *offset : 0;
}

struct cursor pe_file_read(const struct pe_file *file, uint64_t address, void *room, size_t size) {
    uint64_t offset = 0, available = find_bytes(file, address, &offset);
    size = MIN_OF(size, available);
    return cursor_over(room, size && binary_read_file(file->binary, offset, room, size) ? size : 0);
}

struct cursor pe_file_load(const struct pe_file *file, uint64_t address, uint64_t size,
                           struct buffer *buffer) {
    uint64_t offset, available = find_bytes(file, address, &offset);
    vec_resize(buffer, MIN_OF(size, available));
    return pe_file_read(file, address, buffer->items, buffer->count);
}

bool pe_file_is_code(const struct pe_file *file, uint64_t address) {
    const struct pe_section *section = pe_section_at(&file->headers, address);
    return section && section->is_code;
}
