#include "profile/codec.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    RAW_DEFLATE = -15,
    WORTH_OWN_BLOCK = 400, /* bytes of a column that pay for Huffman codes of their own */
};

struct compressor {
    z_stream stream;
};

struct compressor *compressor_new(enum compression_level level) {
    struct compressor *compressor = xcalloc(1, sizeof *compressor);
    if (deflateInit2(&compressor->stream, (int)level, Z_DEFLATED, RAW_DEFLATE, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        abort(); /* only for want of memory */
    return compressor;
}

void compressor_free(struct compressor *compressor) {
    deflateEnd(&compressor->stream);
    free(compressor);
}

static void pack_part(z_stream *stream, const uint8_t *bytes, size_t size, int flush,
                      struct buffer *stored) {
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

void compressor_pack(struct compressor *compressor, const struct buffer *body,
                     const u64_vec *breaks, struct buffer *stored) {
    z_stream *stream = &compressor->stream;
    size_t done = 0;
    vec_each (end, breaks) {
        if (*end - done >= WORTH_OWN_BLOCK && *end < body->count) {
            pack_part(stream, body->items + done, *end - done, Z_BLOCK, stored);
            done = *end;
        }
    }
    pack_part(stream, body->items + done, body->count - done, Z_FINISH, stored);
    deflateReset(stream);
}

bool codec_unpack(const struct buffer *stored, uint8_t *body, size_t size) {
    z_stream stream = {.next_in = stored->items, .avail_in = (uInt)stored->count};
    stream.next_out = body;
    stream.avail_out = (uInt)size;
    if (inflateInit2(&stream, RAW_DEFLATE) != Z_OK)
        return false;
    bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return whole;
}

uint32_t codec_crc(uint32_t before, const uint8_t *bytes, size_t size) {
    return (uint32_t)crc32_z(before, bytes, size);
}
