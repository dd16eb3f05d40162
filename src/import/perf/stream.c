#include "import/perf/stream.h"

#include "base/buffer.h"
#include "base/units.h"
#include "os/file.h"

#include <zstd.h>

/* Small enough to stay in the CPU's cache between reading and decoding. */
#define BLOCK_SIZE (256 * KIB)
#define TRACING_DATA_LIMIT (256 * MIB)

enum { HEADER_SIZE = sizeof(struct perf_event_header), TYPE_LIMIT = 256 };
/* Copies of stacks repeat, so honest ones shrink a thousandfold; and they are not kept. */
enum { UNPACKED_RECORD_COST = 64, UNPACKED_BYTES_PER_COST = 16 };

/* Bytes that have come in, of which the first `used` are done with. */
struct window {
    struct buffer bytes;
    size_t used;
};

struct perf_stream {
    FILE *file;
    struct perf_section unread;
    struct allowance *allowance;
    struct window plain, unpacked;
    ZSTD_DStream *zstd; /* all compressed records together are one stream */
    ZSTD_inBuffer packed;
    bool unpacking;
    struct buffer aligned;
    enum stream_end end;
};

static struct cursor window_rest(const struct window *window) {
    return cursor_at(cursor_over(window->bytes.items, window->bytes.count), window->used);
}

/* Drops what is used, and returns the place for `size` more bytes. */
static uint8_t *window_room(struct window *window, size_t size) {
    vec_remove(&window->bytes, 0, window->used);
    window->used = 0;
    vec_reserve(&window->bytes, window->bytes.count + size);
    return window->bytes.items + window->bytes.count;
}

static bool stop(struct perf_stream *stream, enum stream_end end) {
    stream->end = MAX_OF(stream->end, end);
    return false;
}

static void advance(struct perf_section *unread, uint64_t size) {
    unread->offset += size;
    if (unread->size != TO_END_OF_FILE)
        unread->size -= MIN_OF(size, unread->size);
}

static bool read_more(struct perf_stream *stream) {
    size_t wanted = MIN_OF(BLOCK_SIZE, stream->unread.size);
    size_t size = file_read_at(fileno(stream->file), stream->unread.offset,
                               window_room(&stream->plain, wanted), wanted);
    stream->plain.bytes.count += size;
    advance(&stream->unread, size);
    return size > 0;
}

static bool unpack_more(struct perf_stream *stream) {
    if (!stream->unpacking)
        return false;
    ZSTD_outBuffer out = {window_room(&stream->unpacked, BLOCK_SIZE), BLOCK_SIZE};
    if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed)))
        return stop(stream, STREAM_DAMAGED);
    stream->unpacked.bytes.count += out.pos;
    stream->unpacking = out.pos == out.size || stream->packed.pos < stream->packed.size;
    return true;
}

/* False if the window does not hold a whole record. */
static bool take_record(struct perf_stream *stream, struct window *window,
                        struct perf_record *record) {
    struct cursor rest = window_rest(window), header = rest;
    uint32_t type = cursor_u32(&header);
    uint32_t size = cursor_u32(&header) >> 16;
    if (!header.failed && (size < HEADER_SIZE || !type || type >= TYPE_LIMIT))
        return stop(stream, STREAM_DAMAGED);
    if (!perf_record_next(&rest, record))
        return false;
    window->used += size;
    return true;
}

static bool next_in(struct perf_stream *stream, struct window *window,
                    bool (*fill)(struct perf_stream *), struct perf_record *record) {
    while (!take_record(stream, window, record))
        if (stream->end || !fill(stream))
            return false;
    return true;
}

static void begin_unpacking(struct perf_stream *stream, const struct perf_record *record) {
    struct cursor body = record->body;
    if (record->type == RECORD_COMPRESSED_2)
        body = cursor_take(&body, cursor_u64(&body));
    if (!stream->zstd)
        stream->zstd = ZSTD_createDStream();
    stream->packed = (ZSTD_inBuffer){body.next, body.left};
    stream->unpacking = true;
    if (body.failed || !stream->zstd)
        stop(stream, STREAM_DAMAGED);
}

/* These two records are followed by data that their size does not count. */
static bool take_tracing_data(struct perf_stream *stream, struct perf_record *record) {
    uint32_t size = cursor_u32(&record->body);
    if (size > TRACING_DATA_LIMIT)
        return stop(stream, STREAM_DAMAGED);
    while (window_rest(&stream->plain).left < size)
        if (!read_more(stream))
            return stop(stream, STREAM_CUT);
    struct cursor rest = window_rest(&stream->plain);
    record->body = cursor_take(&rest, size);
    stream->plain.used += size;
    return true;
}

static bool skip_trace(struct perf_stream *stream, struct cursor body) {
    uint64_t size = cursor_u64(&body), at_hand = MIN_OF(size, window_rest(&stream->plain).left);
    stream->plain.used += at_hand;
    advance(&stream->unread, size - at_hand);
    return size <= INT64_MAX / 2 || stop(stream, STREAM_DAMAGED);
}

/* perf compresses only what the kernel wrote. */
static bool admit_unpacked(struct perf_stream *stream, const struct perf_record *record) {
    allowance_take(stream->allowance,
                   UNPACKED_RECORD_COST + record->body.left / UNPACKED_BYTES_PER_COST);
    return record->type < RECORD_ATTR || record->type == RECORD_FINISHED_ROUND ||
           stop(stream, STREAM_DAMAGED);
}

static bool next_record(struct perf_stream *stream, struct perf_record *record) {
    while (!stream->end && !stream->allowance->is_spent) {
        if (next_in(stream, &stream->unpacked, unpack_more, record))
            return admit_unpacked(stream, record);
        if (stream->end || !next_in(stream, &stream->plain, read_more, record))
            break;
        if (record->type == RECORD_TRACING_DATA)
            return take_tracing_data(stream, record);
        if (record->type == RECORD_AUXTRACE)
            return skip_trace(stream, record->body);
        if (record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED_2)
            return true;
        begin_unpacking(stream, record);
    }
    bool lacks_data = stream->unread.size && stream->unread.size != TO_END_OF_FILE;
    bool is_cut = lacks_data || window_rest(&stream->plain).left;
    return stop(stream, is_cut ? STREAM_CUT : STREAM_WHOLE);
}

struct perf_stream *perf_stream_open(FILE *file, struct perf_section data,
                                     struct allowance *allowance) {
    return xmemdup(&(struct perf_stream){file, data, allowance}, sizeof(struct perf_stream));
}

bool perf_stream_next(struct perf_stream *stream, struct perf_record *record) {
    if (!next_record(stream, record))
        return false;
    if ((uintptr_t)record->body.next % sizeof(uint64_t)) {
        stream->aligned.count = 0;
        buffer_append(&stream->aligned, record->body.next, record->body.left);
        record->body.next = stream->aligned.items;
    }
    return true;
}

enum stream_end perf_stream_close(struct perf_stream *stream) {
    enum stream_end end = stream->end;
    ZSTD_freeDStream(stream->zstd);
    vec_free(&stream->plain.bytes);
    vec_free(&stream->unpacked.bytes);
    vec_free(&stream->aligned);
    free(stream);
    return end;
}
