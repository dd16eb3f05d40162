#include "profile/chunk.h"

#include "base/cursor.h"

#include <errno.h>

enum { DEFLATE_RATIO_LIMIT = 1032, CHECKED_HEADER_SIZE = 12 };

struct chunk_encoder {
    struct compressor *compressor;
    struct buffer stored;
};

static uint32_t checksum(const uint8_t *header, const struct buffer *stored) {
    uint32_t sum = codec_crc(0, header, CHECKED_HEADER_SIZE);
    return stored && stored->count ? codec_crc(sum, stored->items, stored->count) : sum;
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

struct chunk_encoder *chunk_encoder_new(enum compression_level level) {
    struct chunk_encoder *encoder = xcalloc(1, sizeof *encoder);
    encoder->compressor = compressor_new(level);
    return encoder;
}

void chunk_encode(struct chunk_encoder *encoder, enum chunk_type type, const struct buffer *body,
                  const u64_vec *breaks, struct buffer *out) {
    encoder->stored.count = 0;
    if (body->count)
        compressor_pack(encoder->compressor, body, breaks, &encoder->stored);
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
    compressor_free(encoder->compressor);
    vec_free(&encoder->stored);
    free(encoder);
}

/* A file's header is as long as a chunk's. */
static bool is_file_header(const uint8_t *header) {
    struct cursor fields = cursor_over(header + FORMAT_MAGIC_SIZE, 8);
    uint32_t version = cursor_u32(&fields);
    return !memcmp(header, FORMAT_MAGIC, FORMAT_MAGIC_SIZE) && version &&
           version <= FORMAT_VERSION && cursor_u32(&fields) == checksum(header, NULL);
}

enum chunk_status chunk_read(struct chunk *chunk, FILE *file) {
    uint8_t header[CHUNK_HEADER_SIZE];
    size_t size = fread(header, 1, sizeof header, file);
    if (size < sizeof header)
        return size ? CHUNK_TORN : CHUNK_NO_MORE;
    if (is_file_header(header)) {
        chunk->type = CHUNK_NEXT_FILE;
        chunk->stored.count = chunk->body_size = 0;
        return CHUNK_READ;
    }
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
    bool whole = codec_unpack(&chunk->stored, chunk->body.items, chunk->body_size);
    chunk->body.count = whole ? chunk->body_size : 0;
    return whole;
}

void chunk_free(struct chunk *chunk) {
    vec_free(&chunk->stored);
    vec_free(&chunk->body);
}
