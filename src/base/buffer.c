#include "base/buffer.h"

void buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
    if (!size)
        return;
    vec_reserve(buffer, buffer->count + size);
    memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
}

void buffer_append_text(struct buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    buffer_append_text(buffer, text);
    free(text);
}

void buffer_append_u32(struct buffer *buffer, uint32_t value) {
    for (int shift = 0; shift < 32; shift += 8)
        vec_push(buffer, (uint8_t)(value >> shift));
}

void buffer_append_uleb(struct buffer *buffer, uint64_t value) {
    vec_reserve(buffer, buffer->count + 10);
    for (; value >= 0x80; value >>= 7)
        buffer->items[buffer->count++] = (uint8_t)(value | 0x80);
    buffer->items[buffer->count++] = (uint8_t)value;
}

char *buffer_text(struct buffer *buffer) {
    vec_reserve(buffer, buffer->count + 1);
    buffer->items[buffer->count] = '\0';
    return (char *)buffer->items;
}
