#include "object/inflate.h"

#include <libdeflate.h>

bool inflate_exactly(struct cursor stream, void *bytes, size_t size) {
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    bool done = state && libdeflate_zlib_decompress(state, stream.next, stream.left, bytes, size,
                                                    NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return done;
}
