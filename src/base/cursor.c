#include "base/cursor.h"

struct cursor cursor_take(struct cursor *cursor, uint64_t size) {
    const uint8_t *bytes = cursor_bytes(cursor, size);
    return (struct cursor){.next = bytes, .left = bytes ? size : 0, .failed = cursor->failed};
}

struct cursor cursor_at(struct cursor cursor, uint64_t offset) {
    cursor_bytes(&cursor, offset);
    return cursor;
}

uint32_t cursor_u32_at(struct cursor cursor, uint64_t offset) {
    cursor_bytes(&cursor, offset);
    return cursor_u32(&cursor);
}

const char *cursor_string(struct cursor *cursor) {
    const uint8_t *end = cursor->left ? memchr(cursor->next, 0, cursor->left) : NULL;
    if (!end) {
        cursor_fail(cursor);
        return "";
    }
    return (const char *)cursor_bytes(cursor, (size_t)(end - cursor->next) + 1);
}
