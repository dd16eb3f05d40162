/* Raw deflate and CRC-32, by libdeflate where the build has it, as that takes half of zlib's time.
 */
#ifndef PERCH_PROFILE_CODEC_H
#define PERCH_PROFILE_CODEC_H

#include "base/buffer.h"

#include <stdbool.h>

/* The fast one takes half the time, for 6% more bytes. */
enum compression_level { COMPRESS_FAST = 1, COMPRESS_SMALL = 5 };

struct compressor;

struct compressor *compressor_new(enum compression_level level);
void compressor_free(struct compressor *compressor);
/* Fills the empty `stored`. `breaks` are offsets at which the kind of data in `body` changes. */
void compressor_pack(struct compressor *compressor, const struct buffer *body,
                     const u64_vec *breaks, struct buffer *stored);

/* False unless the stream holds exactly `size` bytes. */
bool codec_unpack(const struct buffer *stored, uint8_t *body, size_t size);
uint32_t codec_crc(uint32_t before, const uint8_t *bytes, size_t size);

#endif
