#include "object/pe/identity.h"

#include "base/cursor.h"

static void append_big_endian(struct pe_identity *identity, uint32_t value, size_t size) {
    while (size--)
        identity->bytes[identity->size++] = (uint8_t)(value >> 8 * size);
}

struct pe_identity pe_identity_of_stamp(struct pe_stamp stamp) {
    struct pe_identity identity = {0};
    append_big_endian(&identity, stamp.time, 4);
    append_big_endian(&identity, stamp.image_size, 4);
    append_big_endian(&identity, stamp.checksum, 4);
    return identity;
}

struct pe_identity pe_identity_of(const struct pe_headers *headers) {
    if (!headers->codeview.is_present)
        return pe_identity_of_stamp(headers->stamp);
    struct pe_identity identity = {0};
    struct cursor guid = cursor_over(headers->codeview.guid, PE_GUID_SIZE);
    append_big_endian(&identity, cursor_u32(&guid), 4);
    append_big_endian(&identity, cursor_u16(&guid), 2);
    append_big_endian(&identity, cursor_u16(&guid), 2);
    while (guid.left)
        append_big_endian(&identity, cursor_u8(&guid), 1);
    append_big_endian(&identity, headers->codeview.age, 4);
    return identity;
}

bool pe_identity_is_telling(const struct pe_headers *headers) {
    return headers->codeview.is_present || headers->stamp.time || headers->stamp.checksum;
}

static bool is_same(struct pe_identity identity, const uint8_t *bytes, size_t size) {
    return identity.size == size && memcmp(identity.bytes, bytes, size) == 0;
}

bool pe_identity_matches(const struct pe_headers *headers, const uint8_t *bytes, size_t size) {
    struct pe_stamp timeless = {0, headers->stamp.image_size, headers->stamp.checksum};
    return is_same(pe_identity_of(headers), bytes, size) ||
           is_same(pe_identity_of_stamp(headers->stamp), bytes, size) ||
           is_same(pe_identity_of_stamp(timeless), bytes, size);
}
