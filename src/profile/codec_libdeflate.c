#include "profile/codec.h"

#include <libdeflate.h>

struct compressor *compressor_new(enum compression_level level) {
    struct libdeflate_compressor *state = libdeflate_alloc_compressor((int)level);
    if (!state)
        abort(); /* only for want of memory */
    return (struct compressor *)state;
}

void compressor_free(struct compressor *compressor) {
    libdeflate_free_compressor((struct libdeflate_compressor *)compressor);
}

/* libdeflate finds the breaks by itself. */
void compressor_pack(struct compressor *compressor, const struct buffer *body,
                     const u64_vec *breaks, struct buffer *stored) {
    struct libdeflate_compressor *state = (struct libdeflate_compressor *)compressor;
    vec_reserve(stored, libdeflate_deflate_compress_bound(state, body->count));
    stored->count = libdeflate_deflate_compress(state, body->items, body->count, stored->items,
                                                stored->capacity);
}

bool codec_unpack(const struct buffer *stored, uint8_t *body, size_t size) {
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    bool whole = state && libdeflate_deflate_decompress(state, stored->items, stored->count, body,
                                                        size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return whole;
}

uint32_t codec_crc(uint32_t before, const uint8_t *bytes, size_t size) {
    return libdeflate_crc32(before, bytes, size);
}
