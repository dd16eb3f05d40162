#include "profile/chunk.h"

#include "base/cursor.h"

#include <errno.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    RAW_DEFLATE = -15,
    COMPRESSION_LEVEL = 5,
    DEFLATE_RATIO_LIMIT = 1032,
    WORTH_OWN_BLOCK = 400, /* bytes of a column that pay for Huffman codes of their own */
    CHECKED_HEADER_SIZE = 12,
};

struct chunk_encoder {
    z_stream stream;
    struct buffer stored;
};

static uint32_t checksum(const uint8_t *header, const struct buffer *stored) {
    uLong sum = crc32(0, header, CHECKED_HEADER_SIZE);
    return (uint32_t)(stored && stored->count ? crc32(sum, stored->items, stored->count) : sum);
}

void file_header_encode(struct buffer *out) {
    buffer_append(out, FORMAT_MAGIC, FORMAT_MAGIC_SIZE);
    buffer_append_u32(out, FORMAT_VERSION);
    buffer_append_u32(out, checksum(out->items + out->count - CHECKED_HEADER_SIZE, NULL));
}

bool file_header_read(FILE *file, struct error *error) {
    uint8_t header[FILE_HEADER_SIZE];
    size_t size = fread(header, 1, sizeof header, file);
    if (ferror(file))
        return error_system(error, errno, "cannot read it");
    if (!size)
        return error_set(error, "the file is empty");
    if (memcmp(header, FORMAT_MAGIC, MIN_OF(size, (size_t)FORMAT_MAGIC_SIZE)) != 0)
        return error_set(error, "not a perch recording");
    struct cursor fields = cursor_at(cursor_over(header, size), FORMAT_MAGIC_SIZE);
    uint32_t version = cursor_u32(&fields), sum = cursor_u32(&fields);
    if (fields.failed)
        return error_set(error, "the recording is cut short within its header");
    bool intact = sum == checksum(header, NULL);
    if (version > FORMAT_VERSION)
        return error_set(
            error, "%sformat version %u is newer than this perch reads (%d): upgrade perch",
            intact ? "" : "either the header is damaged, or ", version, FORMAT_VERSION);
    return (intact && version) || error_set(error, "the recording's header is damaged");
}

struct chunk_encoder *chunk_encoder_new(void) {
    struct chunk_encoder *encoder = xcalloc(1, sizeof *encoder);
    if (deflateInit2(&encoder->stream, COMPRESSION_LEVEL, Z_DEFLATED, RAW_DEFLATE, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        abort(); /* only for want of memory */
    return encoder;
}

static void compress_part(struct chunk_encoder *encoder, const uint8_t *bytes, size_t size,
                          int flush) {
    z_stream *stream = &encoder->stream;
    struct buffer *stored = &encoder->stored;
    stream->next_in = bytes;
    stream->avail_in = (uInt)size;
    do {
        vec_reserve(stored, stored->count + size / 2 + 1024);
        stream->next_out = stored->items + stored->count;
        stream->avail_out = (uInt)(stored->capacity - stored->count);
        deflate(stream, flush);
        stored->count = stored->capacity - stream->avail_out;
    } while (stream->avail_out == 0);
}

static void compress_body(struct chunk_encoder *encoder, const struct buffer *body,
                          const u64_vec *breaks) {
    size_t done = 0;
    vec_each (end, breaks) {
        if (*end - done >= WORTH_OWN_BLOCK && *end < body->count) {
            compress_part(encoder, body->items + done, *end - done, Z_BLOCK);
            done = *end;
        }
    }
    compress_part(encoder, body->items + done, body->count - done, Z_FINISH);
    deflateReset(&encoder->stream);
}

void chunk_encode(struct chunk_encoder *encoder, enum chunk_type type, const struct buffer *body,
                  const u64_vec *breaks, struct buffer *out) {
    encoder->stored.count = 0;
    if (body->count)
        compress_body(encoder, body, breaks);
    buffer_append_u32(out, type);
    buffer_append_u32(out, (uint32_t)encoder->stored.count);
    buffer_append_u32(out, (uint32_t)body->count);
    buffer_append_u32(out,
                      checksum(out->items + out->count - CHECKED_HEADER_SIZE, &encoder->stored));
    buffer_append(out, encoder->stored.items, encoder->stored.count);
}

void chunk_encoder_free(struct chunk_encoder *encoder) {
    if (!encoder)
        return;
    deflateEnd(&encoder->stream);
    vec_free(&encoder->stored);
    free(encoder);
}

enum chunk_status chunk_read(struct chunk *chunk, FILE *file) {
    uint8_t header[CHUNK_HEADER_SIZE];
    size_t size = fread(header, 1, sizeof header, file);
    if (size < sizeof header)
        return size ? CHUNK_TORN : CHUNK_NO_MORE;
    struct cursor fields = cursor_over(header, size);
    chunk->type = cursor_u32(&fields);
    uint32_t stored_size = cursor_u32(&fields);
    chunk->body_size = cursor_u32(&fields);
    if (stored_size > CHUNK_SIZE_LIMIT || chunk->body_size > CHUNK_SIZE_LIMIT)
        return CHUNK_DAMAGED;
    vec_reserve(&chunk->stored, stored_size);
    chunk->stored.count = fread(chunk->stored.items, 1, stored_size, file);
    if (chunk->stored.count < stored_size)
        return CHUNK_TORN;
    return cursor_u32(&fields) == checksum(header, &chunk->stored) ? CHUNK_READ : CHUNK_DAMAGED;
}

bool chunk_inflate(struct chunk *chunk) {
    chunk->body.count = 0;
    if (!chunk->body_size)
        return true;
    if (chunk->body_size / DEFLATE_RATIO_LIMIT > chunk->stored.count)
        return false;
    vec_reserve(&chunk->body, chunk->body_size);
    z_stream stream = {.next_in = chunk->stored.items,
                       .avail_in = (uInt)chunk->stored.count,
                       .next_out = chunk->body.items,
                       .avail_out = chunk->body_size};
    if (inflateInit2(&stream, RAW_DEFLATE) != Z_OK)
        return false;
    bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    chunk->body.count = whole ? chunk->body_size : 0;
    return whole;
}

void chunk_free(struct chunk *chunk) {
    vec_free(&chunk->stored);
    vec_free(&chunk->body);
}
