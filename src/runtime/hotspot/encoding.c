#include "runtime/hotspot/encoding.h"

enum { FIRST_HIGH_BYTE = 192, LONGEST_NUMBER = 5, LINE_ESCAPE = 0xff, SURROGATE_PAIR_SIZE = 6 };

uint32_t packed_number(struct cursor *cursor, unsigned jdk) {
    uint32_t lowest_byte = jdk >= 20, sum = 0;
    for (unsigned i = 0; i < LONGEST_NUMBER; i++) {
        uint32_t byte = cursor_u8(cursor);
        sum += (byte - lowest_byte) << 6 * i;
        if (byte < FIRST_HIGH_BYTE)
            break;
    }
    return sum;
}

/* In two's complement. */
static uint32_t packed_difference(struct cursor *cursor, unsigned jdk) {
    uint32_t number = packed_number(cursor, jdk);
    return number >> 1 ^ -(number & 1);
}

/* The entries are in the compiler's order, which need not be that of the code. */
uint32_t line_of_bytecode(struct cursor table, unsigned jdk, uint32_t index) {
    uint32_t start = 0, line = 0, best_start = 0, best_line = 0;
    for (uint8_t pair; (pair = cursor_u8(&table));) {
        start += pair == LINE_ESCAPE ? packed_difference(&table, jdk) : pair >> 3;
        line += pair == LINE_ESCAPE ? packed_difference(&table, jdk) : pair & 7;
        if (table.failed)
            break;
        if (start == index)
            return line;
        if (start < index && start >= best_start) {
            best_start = start;
            best_line = line;
        }
    }
    return best_line;
}

/* A character beyond 16 bits is stored as two surrogates of three bytes each. */
static bool append_surrogate_pair(struct buffer *buffer, struct cursor *text) {
    struct cursor rest = *text;
    const uint8_t *pair = cursor_bytes(&rest, SURROGATE_PAIR_SIZE);
    if (!pair || pair[0] != 0xed || pair[1] >> 4 != 0xa || pair[3] != 0xed || pair[4] >> 4 != 0xb)
        return false;
    uint32_t point = 0x10000 + ((pair[1] & 0xf) << 16 | (pair[2] & 0x3f) << 10 |
                                (pair[4] & 0xf) << 6 | (pair[5] & 0x3f));
    uint8_t bytes[] = {0xf0 | point >> 18, 0x80 | (point >> 12 & 0x3f), 0x80 | (point >> 6 & 0x3f),
                       0x80 | (point & 0x3f)};
    buffer_append(buffer, bytes, sizeof bytes);
    *text = rest;
    return true;
}

void append_java_text(struct buffer *buffer, struct cursor text) {
    while (text.left)
        if (!append_surrogate_pair(buffer, &text))
            vec_push(buffer, cursor_u8(&text));
}

void append_class_name(struct buffer *buffer, struct cursor name) {
    size_t start = buffer->count;
    append_java_text(buffer, name);
    char *text = buffer_text(buffer) + start;
    const char *suffix = strrchr(text, '+');
    if (suffix && strncmp(suffix, "+0x", 3) == 0)
        buffer->count = start + (size_t)(suffix - text);
    for (char *slash = text; (slash = strchr(slash, '/'));)
        *slash = '.';
}
