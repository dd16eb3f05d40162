/* Bytes or text being put together. A zeroed buffer is empty; the vector macros apply. */
#ifndef PERCH_BASE_BUFFER_H
#define PERCH_BASE_BUFFER_H

#include "base/vec.h"

struct buffer {
    uint8_t *items;
    size_t count, capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_append_text(struct buffer *buffer, const char *text);
PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);
/* Little-endian. */
void buffer_append_u32(struct buffer *buffer, uint32_t value);
void buffer_append_uleb(struct buffer *buffer, uint64_t value);
/* The contents as a string, valid until the next change. */
char *buffer_text(struct buffer *buffer);

#endif
