/* Streams the samples of a profile's files. */
#include "os/file.h"
#include "profile/chunk.h"
#include "profile/source.h"
#include "profile/table.h"

struct scan {
    const struct profile *profile;
    const struct segment_ids *ids;
    batch_visitor *visit;
    void *context;
};

/* Some rows of a table of samples. Numbers are read a column at a time, which is the faster way. */
struct batch {
    uint64_t columns[SAMPLES_PAYLOAD][SAMPLE_BATCH_LIMIT];
    struct profile_sample samples[SAMPLE_BATCH_LIMIT];
    struct cursor payloads;
    uint64_t time, step; /* of the row before */
};

static void decode_kind(uint64_t kind, struct profile_sample *sample) {
    unsigned mode = kind & KIND_MODE_MASK, state = kind >> KIND_STATE_SHIFT & KIND_STATE_MASK;
    sample->mode = mode < MODE_COUNT ? mode : MODE_SYSTEM;
    sample->state = state < STATE_COUNT ? state : STATE_WAITING;
    sample->exact = kind & KIND_EXACT;
}

/* The decoders of a batch's columns take a number of rows, and return how many make sense. */

static size_t decode_ids(const struct segment_ids *ids, struct batch *batch, size_t rows) {
    struct id_range stacks = ids->stacks, threads = ids->threads;
    for (size_t row = 0; row < rows; row++) {
        uint64_t stack = batch->columns[SAMPLES_STACK][row];
        uint64_t thread = batch->columns[SAMPLES_THREAD][row];
        if (stack > stacks.count || thread >= threads.count)
            return row;
        batch->samples[row].stack = stack ? stacks.first + (uint32_t)stack - 1 : 0;
        batch->samples[row].thread = threads.first + (uint32_t)thread;
    }
    return rows;
}

static size_t decode_cpus(struct batch *batch, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        if (batch->columns[SAMPLES_CPU][row] >= INT32_MAX)
            return row;
        batch->samples[row].cpu = (int32_t)batch->columns[SAMPLES_CPU][row] - 1;
    }
    return rows;
}

static size_t decode_costs(const struct scan *scan, struct batch *batch, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        struct profile_sample *sample = &batch->samples[row];
        uint64_t event = batch->columns[SAMPLES_EVENT][row];
        sample->observations = batch->columns[SAMPLES_OBSERVATIONS][row] + 1;
        if (event >= scan->ids->events.count || !sample->observations)
            return row;
        sample->event = scan->ids->events.items[event];
        sample->weight = scan->profile->events.items[sample->event].period * sample->observations +
                         zigzag_decode(batch->columns[SAMPLES_WEIGHT][row]);
        decode_kind(batch->columns[SAMPLES_KIND][row], sample);
    }
    return rows;
}

static size_t decode_payloads(struct batch *batch, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        struct profile_sample *sample = &batch->samples[row];
        sample->payload_size = batch->columns[SAMPLES_PAYLOAD_SIZE][row];
        sample->payload = cursor_bytes(&batch->payloads, sample->payload_size);
        if (batch->payloads.failed)
            return row;
    }
    return rows;
}

static void decode_times(const struct scan *scan, struct batch *batch, size_t rows, bool is_first) {
    uint64_t shift = scan->profile->segments.items[scan->ids->segment].shift;
    uint64_t time = batch->time, step = batch->step;
    for (size_t row = 0; row < rows; row++) {
        step += zigzag_decode(batch->columns[SAMPLES_TIME][row]);
        time += step;
        batch->samples[row].time = time ? time + shift : 0;
        if (is_first && row == 0)
            step = 0; /* the first value is a time, not a step */
    }
    batch->time = time;
    batch->step = step;
}

/* What comes of absent columns is the same in every batch, so only the first works it out. */
static size_t decode_batch(const struct scan *scan, struct table_reader *table, struct batch *batch,
                           size_t rows, bool is_first) {
    bool has_costs = table_has(table, SAMPLES_EVENT) || table_has(table, SAMPLES_KIND) ||
                     table_has(table, SAMPLES_WEIGHT) || table_has(table, SAMPLES_OBSERVATIONS);
    for (int column = 0; column < SAMPLES_PAYLOAD; column++)
        rows = table_get_many(table, column, batch->columns[column], rows);
    rows = decode_ids(scan->ids, batch, rows);
    if (is_first || table_has(table, SAMPLES_CPU))
        rows = decode_cpus(batch, rows);
    if (is_first || has_costs)
        rows = decode_costs(scan, batch, rows);
    if (table_has(table, SAMPLES_PAYLOAD_SIZE))
        rows = decode_payloads(batch, rows);
    decode_times(scan, batch, rows, is_first);
    return rows;
}

/* No more is cleared than the table will use, as a file may hold millions of tiny tables. */
static void begin_batch(struct batch *batch, const struct table_reader *table) {
    size_t rows = MIN_OF(table->rows, (uint64_t)SAMPLE_BATCH_LIMIT);
    for (int column = 0; column < SAMPLES_PAYLOAD; column++)
        memset(batch->columns[column], 0, rows * sizeof(uint64_t));
    memset(batch->samples, 0, rows * sizeof *batch->samples);
    batch->payloads = table->columns[SAMPLES_PAYLOAD];
    batch->time = batch->step = 0;
}

static bool scan_table(const struct scan *scan, struct table_reader *table) {
    struct batch batch;
    begin_batch(&batch, table);
    for (uint64_t done = 0; done < table->rows; done += SAMPLE_BATCH_LIMIT) {
        size_t rows = MIN_OF(table->rows - done, (uint64_t)SAMPLE_BATCH_LIMIT);
        size_t good = decode_batch(scan, table, &batch, rows, done == 0);
        scan->visit(scan->context, batch.samples, good);
        if (good < rows)
            return false;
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

void profile_scan_batches(struct profile *profile, batch_visitor *visit, void *context) {
    struct scan scan = {.profile = profile, .visit = visit, .context = context};
    vec_each (source, &profile->sources) {
        uint64_t good = scan_source(&scan, source);
        if (good < source->usable_size)
            source_mark_damaged(profile, source, good);
    }
}

struct single_scan {
    sample_visitor *visit;
    void *context;
};

static void visit_each(void *context, const struct profile_sample *samples, size_t count) {
    const struct single_scan *scan = context;
    for (size_t i = 0; i < count; i++)
        scan->visit(scan->context, &samples[i]);
}

void profile_scan(struct profile *profile, sample_visitor *visit, void *context) {
    profile_scan_batches(profile, visit_each, &(struct single_scan){visit, context});
}
