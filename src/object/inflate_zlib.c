#include "object/inflate.h"

#include <zlib.h>

bool inflate_exactly(struct cursor stream, void *bytes, size_t size) {
    uLongf given = size;
    return uncompress(bytes, &given, stream.next, stream.left) == Z_OK && given == size;
}
