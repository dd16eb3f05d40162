/* The one way to read foreign bytes. A read past the end gives zeros and sets `failed`, which stays
 * set, so a parser checks once, after a whole record. Numbers are little-endian. */
#ifndef PERCH_BASE_CURSOR_H
#define PERCH_BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *next;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size) {
    return (struct cursor){.next = bytes, .left = size};
}

static inline void cursor_fail(struct cursor *cursor) {
    cursor->failed = true;
    cursor->left = 0;
}

/* Steps over `size` bytes and gives their address, or NULL. */
static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size) {
    if (size > cursor->left || cursor->failed || !cursor->next) {
        if (size)
            cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *bytes = cursor->next;
    cursor->next += size;
    cursor->left -= size;
    return bytes;
}

/* An unsigned number of 1 to 8 bytes. Every supported host is little-endian. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size) {
    uint64_t value = 0;
    const uint8_t *bytes = cursor_bytes(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor) {
    return (uint8_t)cursor_uint(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor) {
    return (uint16_t)cursor_uint(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor) {
    return (uint32_t)cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor) {
    return cursor_uint(cursor, 8);
}

static inline uint64_t cursor_uleb(struct cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->left; shift += 7) {
        uint8_t byte = *cursor->next++;
        cursor->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* The next `size` bytes as a cursor of their own. */
struct cursor cursor_take(struct cursor *cursor, uint64_t size);
/* A cursor over what lies `offset` bytes ahead; `cursor` stays where it is. */
struct cursor cursor_at(struct cursor cursor, uint64_t offset);
/* The number that lies `offset` bytes ahead; 0 if it is out of reach. */
uint32_t cursor_u32_at(struct cursor cursor, uint64_t offset);
/* A string that ends in a NUL; "" on failure. */
const char *cursor_string(struct cursor *cursor);

#endif
