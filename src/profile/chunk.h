/* The frame of a recording: its header, and checksummed, compressed chunks. */
#ifndef PERCH_PROFILE_CHUNK_H
#define PERCH_PROFILE_CHUNK_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/codec.h"
#include "profile/format.h"

#include <stdio.h>

void file_header_encode(struct buffer *out);
/* Checks the header at the file's position. The error does not name the file. */
bool file_header_read(FILE *file, struct error *error);

struct chunk_encoder;

struct chunk_encoder *chunk_encoder_new(enum compression_level level);
/* Appends a chunk to `out`. `breaks` are offsets in `body` where the nature of the bytes changes.
 */
void chunk_encode(struct chunk_encoder *encoder, enum chunk_type type, const struct buffer *body,
                  const u64_vec *breaks, struct buffer *out);
void chunk_encoder_free(struct chunk_encoder *encoder);

/* Zeroed at first; reused from one chunk to the next. */
struct chunk {
    uint32_t type, body_size;
    struct buffer stored, body;
};

enum chunk_status { CHUNK_READ, CHUNK_NO_MORE, CHUNK_TORN, CHUNK_DAMAGED };

/* Reads the chunk at the file's position and checks its checksum. */
enum chunk_status chunk_read(struct chunk *chunk, FILE *file);
/* Fills in `body`; false if the stored bytes do not give it. */
bool chunk_inflate(struct chunk *chunk);
void chunk_free(struct chunk *chunk);

#endif
