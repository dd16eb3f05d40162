#include "import/protobuf_shape.h"

#include "import/text_lines.h"

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2, LAST_MESSAGE_FIELD = 6, PERIOD_TYPE_FIELD = 11 };
enum { COMMENT_FIELD = 13, LAST_FIELD = 20 };

static bool fits_field(uint64_t field, uint64_t wire) {
    if (!field || field > LAST_FIELD)
        return false;
    if (field <= LAST_MESSAGE_FIELD || field == PERIOD_TYPE_FIELD)
        return wire == WIRE_BYTES;
    return wire == WIRE_NUMBER || (wire == WIRE_BYTES && field >= COMMENT_FIELD);
}

/* Text can pass for a few fields, but has none of the bytes that small numbers are. */
static bool has_small_bytes(struct cursor head) {
    while (head.left)
        if (cursor_u8(&head) < '\t')
            return true;
    return false;
}

bool has_pprof_shape(struct cursor head) {
    if (!head.next || !has_small_bytes(head) || text_encoding_of(head) > TEXT_UTF8)
        return false;
    size_t fields = 0;
    for (; head.left; fields += !head.failed) {
        uint64_t key = cursor_uleb(&head);
        if (!head.failed && !fits_field(key >> 3, key & 7))
            return false;
        uint64_t value = cursor_uleb(&head);
        if ((key & 7) == WIRE_BYTES)
            cursor_bytes(&head, value);
    }
    return fields >= 2;
}
