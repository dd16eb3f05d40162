/* Streams the samples of a profile's files. */
#include "os/file.h"
#include "profile/chunk.h"
#include "profile/source.h"
#include "profile/table.h"

struct scan {
    const struct profile *profile;
    const struct segment_ids *ids;
    sample_visitor *visit;
    void *context;
};

static void decode_kind(uint64_t kind, struct profile_sample *sample) {
    unsigned mode = kind & KIND_MODE_MASK, state = kind >> KIND_STATE_SHIFT & KIND_STATE_MASK;
    sample->mode = mode < MODE_COUNT ? mode : MODE_SYSTEM;
    sample->state = state < STATE_COUNT ? state : STATE_WAITING;
    sample->exact = kind & KIND_EXACT;
}

static bool decode_sample(const struct scan *scan, struct table_reader *table,
                          struct profile_sample *sample) {
    const struct segment_ids *ids = scan->ids;
    uint32_t stack = table_check(table, table_get(table, SAMPLES_STACK), ids->stacks.count + 1);
    uint32_t thread = table_check(table, table_get(table, SAMPLES_THREAD), ids->threads.count);
    uint32_t event = table_check(table, table_get(table, SAMPLES_EVENT), ids->events.count);
    if (table->invalid)
        return false;
    sample->stack = stack ? ids->stacks.first + stack - 1 : 0;
    sample->thread = ids->threads.first + thread;
    sample->event = ids->events.items[event];
    decode_kind(table_get(table, SAMPLES_KIND), sample);
    sample->cpu = (int32_t)table_check(table, table_get(table, SAMPLES_CPU), INT32_MAX) - 1;
    sample->observations = table_get(table, SAMPLES_OBSERVATIONS) + 1;
    sample->weight = scan->profile->events.items[sample->event].period * sample->observations +
                     zigzag_decode(table_get(table, SAMPLES_WEIGHT));
    sample->payload_size = table_get(table, SAMPLES_PAYLOAD_SIZE);
    struct cursor *payloads = &table->columns[SAMPLES_PAYLOAD];
    sample->payload = cursor_bytes(payloads, sample->payload_size);
    return sample->observations && !table->invalid && !payloads->failed;
}

static bool scan_table(const struct scan *scan, struct table_reader *table) {
    struct profile_sample sample = {0};
    uint64_t time = 0, shift = scan->profile->segments.items[scan->ids->segment].shift;
    for (uint64_t row = 0; row < table->rows; row++) {
        time += table_get_delta(table, SAMPLES_TIME);
        sample.time = time ? time + shift : 0;
        if (row == 0)
            table->previous[SAMPLES_TIME] = 0; /* the first value is a time, not a step */
        if (!decode_sample(scan, table, &sample))
            return false;
        scan->visit(scan->context, &sample);
    }
    return true;
}

static bool scan_chunk(const struct scan *scan, struct chunk *chunk) {
    if (!scan->ids || !chunk_inflate(chunk))
        return false;
    struct cursor body = cursor_over(chunk->body.items, chunk->body.count);
    for (struct table_reader table; table_next(&body, &table);)
        if (table.id == TABLE_SAMPLES && !scan_table(scan, &table))
            return false;
    return !body.failed;
}

/* Returns how far the file was good. */
static uint64_t scan_source(struct scan *scan, const struct profile_source *source) {
    struct chunk chunk = {0};
    size_t segments = 0;
    uint64_t offset = FILE_HEADER_SIZE;
    scan->ids = NULL;
    file_seek(source->file, offset);
    while (offset < source->usable_size && chunk_read(&chunk, source->file) == CHUNK_READ) {
        if (chunk.type == CHUNK_SEGMENT)
            scan->ids =
                segments < source->segments.count ? &source->segments.items[segments++] : NULL;
        if (chunk.type == CHUNK_SAMPLES && !scan_chunk(scan, &chunk))
            break;
        offset += CHUNK_HEADER_SIZE + chunk.stored.count;
    }
    chunk_free(&chunk);
    return offset;
}

void profile_scan(struct profile *profile, sample_visitor *visit, void *context) {
    struct scan scan = {.profile = profile, .visit = visit, .context = context};
    vec_each (source, &profile->sources) {
        uint64_t good = scan_source(&scan, source);
        if (good < source->usable_size)
            source_mark_damaged(profile, source, good);
    }
}
