#include "import/gzip.h"

#include <errno.h>
#include <zlib.h>

enum { BLOCK_SIZE = 1 << 16, GZIP_WINDOW = 16 + MAX_WBITS };

static bool is_gzip(struct cursor head) {
    return cursor_uint(&head, 3) == 0x088b1f;
}

/* Unpacks all pending input. A file may be several gzip streams, and may be padded with zeros. */
static int unpack_pending(z_stream *stream, int status, struct allowance *allowance, FILE *output) {
    uint8_t block[BLOCK_SIZE];
    do {
        if (status == Z_STREAM_END && (!stream->avail_in || !*stream->next_in))
            return status;
        if (status == Z_STREAM_END)
            inflateReset(stream);
        stream->next_out = block;
        stream->avail_out = sizeof block;
        status = inflate(stream, Z_NO_FLUSH);
        if (!allowance_take(allowance, sizeof block - stream->avail_out))
            return Z_MEM_ERROR;
        fwrite(block, 1, sizeof block - stream->avail_out, output);
    } while ((status == Z_OK || status == Z_STREAM_END) && !ferror(output));
    return status == Z_BUF_ERROR ? Z_OK : status;
}

static bool unpack(FILE *input, const struct import_options *options, FILE *output,
                   struct error *error) {
    uint8_t block[BLOCK_SIZE];
    z_stream stream = {0};
    int status = inflateInit2(&stream, GZIP_WINDOW);
    while ((status == Z_OK || status == Z_STREAM_END) && !ferror(output) && !feof(input) &&
           !ferror(input)) {
        stream.avail_in = (uInt)fread(block, 1, sizeof block, input);
        stream.next_in = block;
        status = unpack_pending(&stream, status, options->allowance, output);
    }
    inflateEnd(&stream);
    if (!allowance_check(options->allowance, error))
        return false;
    if (ferror(input) || ferror(output) || fflush(output) != 0)
        return error_system(error, errno, "cannot unpack it");
    return status == Z_STREAM_END ||
           error_set(error, "the gzip data is %s", status == Z_OK ? "cut short" : "damaged");
}

const struct importer gzip_unpacker = {is_gzip, unpack};
