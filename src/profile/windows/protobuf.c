/* The part of protobuf-c's library that the code generated from pprof.proto calls, as no build of
 * that library for MinGW is packaged. It knows what that file uses: 64-bit numbers, flags, repeated
 * strings and messages. */
#include "base/buffer.h"
#include "base/cursor.h"

#include <protobuf-c/protobuf-c.h>

enum wire_type { WIRE_NUMBER, WIRE_EIGHT_BYTES, WIRE_SIZED, WIRE_FOUR_BYTES = 5 };

typedef ProtobufCFieldDescriptor field_kind;

const char protobuf_c_empty_string[] = "";

/* A field's values. All but flags, which are never repeated, take eight bytes. */
struct values {
    void *items;
    size_t count;
};

static bool is_repeated(const field_kind *field) {
    return field->label == PROTOBUF_C_LABEL_REPEATED;
}

static bool is_number(const field_kind *field) {
    return field->type != PROTOBUF_C_TYPE_STRING && field->type != PROTOBUF_C_TYPE_MESSAGE;
}

static void *member(const ProtobufCMessage *message, unsigned offset) {
    return (char *)message + offset;
}

static uint64_t number_at(const field_kind *field, const void *items, size_t index) {
    uint64_t number = 0;
    size_t size = field->type == PROTOBUF_C_TYPE_BOOL ? sizeof(protobuf_c_boolean) : sizeof number;
    memcpy(&number, (const char *)items + index * size, size);
    return number;
}

static struct values values_of(const ProtobufCMessage *message, const field_kind *field) {
    void *place = member(message, field->offset);
    if (is_repeated(field))
        return (struct values){*(void **)place,
                               *(size_t *)member(message, field->quantifier_offset)};
    return (struct values){place, number_at(field, place, 0) != 0};
}

static void append_sized(struct buffer *out, uint32_t id, const void *bytes, size_t size) {
    buffer_append_uleb(out, id << 3 | WIRE_SIZED);
    buffer_append_uleb(out, size);
    buffer_append(out, bytes, size);
}

static void append_numbers(struct buffer *out, const field_kind *field, struct values values) {
    struct buffer numbers = {0};
    for (size_t i = 0; i < values.count; i++)
        buffer_append_uleb(&numbers, number_at(field, values.items, i));
    if (is_repeated(field)) {
        append_sized(out, field->id, numbers.items, numbers.count);
    } else {
        buffer_append_uleb(out, field->id << 3 | WIRE_NUMBER);
        buffer_append(out, numbers.items, numbers.count);
    }
    vec_free(&numbers);
}

static struct buffer packed(const ProtobufCMessage *message) {
    struct buffer out = {0};
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const field_kind *field = &message->descriptor->fields[i];
        struct values values = values_of(message, field);
        if (is_number(field) && values.count)
            append_numbers(&out, field, values);
        for (size_t j = 0; !is_number(field) && j < values.count; j++) {
            void *item = ((void **)values.items)[j];
            struct buffer inner = {0};
            if (field->type == PROTOBUF_C_TYPE_STRING)
                buffer_append_text(&inner, item);
            else
                inner = packed(item);
            append_sized(&out, field->id, inner.items, inner.count);
            vec_free(&inner);
        }
    }
    return out;
}

size_t protobuf_c_message_pack(const ProtobufCMessage *message, uint8_t *out) {
    struct buffer bytes = packed(message);
    if (out && bytes.count)
        memcpy(out, bytes.items, bytes.count);
    free(bytes.items);
    return bytes.count;
}

size_t protobuf_c_message_get_packed_size(const ProtobufCMessage *message) {
    return protobuf_c_message_pack(message, NULL);
}

size_t protobuf_c_message_pack_to_buffer(const ProtobufCMessage *message, ProtobufCBuffer *buffer) {
    struct buffer bytes = packed(message);
    buffer->append(buffer, bytes.count, bytes.items);
    free(bytes.items);
    return bytes.count;
}

static void free_item(const field_kind *field, void *item) {
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        protobuf_c_message_free_unpacked(item, NULL);
    else
        free(item);
}

void protobuf_c_message_free_unpacked(ProtobufCMessage *message, ProtobufCAllocator *allocator) {
    for (unsigned i = 0; message && i < message->descriptor->n_fields; i++) {
        const field_kind *field = &message->descriptor->fields[i];
        struct values values = values_of(message, field);
        for (size_t j = 0; !is_number(field) && j < values.count; j++)
            free_item(field, ((void **)values.items)[j]);
        if (is_repeated(field))
            free(values.items);
    }
    free(message);
}

/* An array doubles whenever its count reaches a power of two. */
static void store(ProtobufCMessage *message, const field_kind *field, uint64_t value) {
    void *place = member(message, field->offset);
    if (is_repeated(field)) {
        size_t *count = member(message, field->quantifier_offset);
        if (!(*count & (*count - 1)))
            *(void **)place = xreallocarray(*(void **)place, MAX_OF(2 * *count, 1), sizeof value);
        place = *(uint64_t **)place + (*count)++;
    } else if (!is_number(field)) {
        free_item(field, *(void **)place);
    }
    if (field->type == PROTOBUF_C_TYPE_BOOL)
        *(protobuf_c_boolean *)place = value != 0;
    else
        memcpy(place, &value, sizeof value);
}

static bool take_sized(ProtobufCMessage *message, const field_kind *field, struct cursor body) {
    if (is_number(field)) {
        while (is_repeated(field) && body.left)
            store(message, field, cursor_uleb(&body));
        return is_repeated(field) && !body.failed;
    }
    void *item = field->type == PROTOBUF_C_TYPE_STRING
                     ? (void *)xstrndup(body.left ? (const char *)body.next : "", body.left)
                     : protobuf_c_message_unpack(field->descriptor, NULL, body.left, body.next);
    if (item)
        store(message, field, (uintptr_t)item);
    return item;
}

static bool take_field(ProtobufCMessage *message, struct cursor *input) {
    uint64_t key = cursor_uleb(input), wire = key & 7;
    const field_kind *field = NULL;
    for (unsigned i = 0; i < message->descriptor->n_fields; i++)
        if (message->descriptor->fields[i].id == key >> 3)
            field = &message->descriptor->fields[i];
    if (wire == WIRE_SIZED) {
        struct cursor body = cursor_take(input, cursor_uleb(input));
        return !input->failed && (!field || take_sized(message, field, body));
    }
    if (wire == WIRE_EIGHT_BYTES || wire == WIRE_FOUR_BYTES)
        return cursor_bytes(input, wire == WIRE_EIGHT_BYTES ? 8 : 4) && !field;
    if (wire != WIRE_NUMBER || (field && !is_number(field)))
        return false;
    uint64_t number = cursor_uleb(input);
    if (field)
        store(message, field, number);
    return !input->failed;
}

/* No message of pprof holds its own kind, so the recursion is shallow. */
ProtobufCMessage *protobuf_c_message_unpack(const ProtobufCMessageDescriptor *descriptor,
                                            ProtobufCAllocator *allocator, size_t len,
                                            const uint8_t *data) {
    ProtobufCMessage *message = xmalloc(descriptor->sizeof_message);
    descriptor->message_init(message);
    for (struct cursor input = cursor_over(data, len); input.left;) {
        if (!take_field(message, &input)) {
            protobuf_c_message_free_unpacked(message, NULL);
            return NULL;
        }
    }
    return message;
}
