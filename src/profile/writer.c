#include "profile/writer.h"

#include "base/intern.h"
#include "profile/chunk.h"
#include "profile/table.h"

#include <errno.h>

enum { PENDING_BYTES_LIMIT = 1 << 20, PENDING_ROWS_LIMIT = 1 << 16 };

/* What a segment has defined so far. */
struct dictionaries {
    struct intern_table strings, threads, functions;
    u64_vec periods;        /* of each event */
    VEC(struct map) frames; /* for each object, from offset to id + 1 */
    u64_vec stacks;         /* callers and frame, by id - 1 */
    struct map branches;    /* from those to the id, unless that is the callers' id + 1 */
    uint32_t frame_count;
    uint32_t frames_stacked;   /* frames below this id have been part of a stack */
    uint32_t truncated_object; /* its id + 1 */
    uint64_t start, start_wall, end;
};

struct writer {
    FILE *file;
    int errnum;
    struct dictionaries known;
    struct table_writer pending[TABLE_COUNT];
    uint64_t last_time_step;
    struct chunk_encoder *encoder;
    struct buffer body, encoded;
    u64_vec breaks;
};

#define put_row(writer, table, ...)                                   \
    do {                                                              \
        const uint64_t row[] = {__VA_ARGS__};                         \
        table_put_row(&(writer)->pending[table], row, COUNT_OF(row)); \
    } while (0)

static void encode_chunk(struct writer *writer, enum chunk_type type) {
    chunk_encode(writer->encoder, type, &writer->body, &writer->breaks, &writer->encoded);
    writer->body.count = writer->breaks.count = 0;
}

static void encode_tables(struct writer *writer, enum chunk_type type, int first, int last) {
    for (int id = first; id <= last; id++)
        table_move(&writer->pending[id], id, &writer->body, &writer->breaks);
    if (writer->body.count)
        encode_chunk(writer, type);
}

/* Definitions go before the samples that use them, so that every prefix of the file makes sense. */
static void write_pending(struct writer *writer) {
    encode_tables(writer, CHUNK_DICTIONARY, TABLE_STRINGS, TABLE_CLOCK);
    encode_tables(writer, CHUNK_SAMPLES, TABLE_SAMPLES, TABLE_SAMPLES);
    writer->last_time_step = 0;
    size_t size = writer->encoded.count;
    writer->encoded.count = 0;
    if (writer->errnum || !size)
        return;
    errno = 0;
    if (fwrite(writer->encoded.items, 1, size, writer->file) != size || fflush(writer->file) != 0)
        writer->errnum = errno ? errno : EIO;
}

/* Called between whole rows. */
static void limit_pending(struct writer *writer, enum table_id id, int largest_column) {
    const struct table_writer *table = &writer->pending[id];
    if (table->rows >= PENDING_ROWS_LIMIT ||
        table->columns[largest_column].count >= PENDING_BYTES_LIMIT)
        write_pending(writer);
}

static void dictionaries_free(struct dictionaries *known) {
    intern_table_free(&known->strings);
    intern_table_free(&known->threads);
    intern_table_free(&known->functions);
    vec_free(&known->periods);
    vec_each (frames, &known->frames)
        map_free(frames);
    vec_free(&known->frames);
    vec_free(&known->stacks);
    map_free(&known->branches);
}

static void put_clock(struct writer *writer, uint64_t now) {
    struct dictionaries *known = &writer->known;
    known->end = MAX_OF(known->end, now);
    put_row(writer, TABLE_CLOCK, known->start, known->start_wall, known->end);
}

void writer_begin_segment(struct writer *writer, uint64_t start, uint64_t start_wall) {
    if (writer->known.start && start > writer->known.end)
        put_clock(writer, start);
    write_pending(writer);
    dictionaries_free(&writer->known);
    writer->known = (struct dictionaries){.start = start, .start_wall = start_wall};
    encode_chunk(writer, CHUNK_SEGMENT);
    put_clock(writer, start);
}

struct writer *writer_new(FILE *file, uint64_t start, uint64_t start_wall) {
    struct writer *writer = xcalloc(1, sizeof *writer);
    writer->file = file;
    writer->encoder = chunk_encoder_new(COMPRESS_SMALL);
    file_header_encode(&writer->encoded);
    writer_begin_segment(writer, start, start_wall);
    return writer;
}

void writer_prefer_speed(struct writer *writer) {
    chunk_encoder_free(writer->encoder);
    writer->encoder = chunk_encoder_new(COMPRESS_FAST);
}

static bool check_written(const struct writer *writer, struct error *error) {
    return !writer->errnum || error_system(error, writer->errnum, "cannot write the recording");
}

bool writer_flush(struct writer *writer, uint64_t now, struct error *error) {
    if (now > writer->known.end)
        put_clock(writer, now);
    write_pending(writer);
    return check_written(writer, error);
}

bool writer_finish(struct writer *writer, uint64_t now, struct error *error) {
    writer_flush(writer, now, NULL);
    encode_chunk(writer, CHUNK_END);
    write_pending(writer);
    return check_written(writer, error);
}

void writer_free(struct writer *writer) {
    if (!writer)
        return;
    dictionaries_free(&writer->known);
    for (int id = 0; id < TABLE_COUNT; id++)
        table_writer_free(&writer->pending[id]);
    chunk_encoder_free(writer->encoder);
    vec_free(&writer->body);
    vec_free(&writer->encoded);
    vec_free(&writer->breaks);
    free(writer);
}

/* String 0 is the empty one. */
static uint64_t string_id(struct writer *writer, const char *text) {
    if (!text || !*text)
        return 0;
    size_t size = strnlen(text, STRING_SIZE_LIMIT);
    uint32_t known = intern_count(&writer->known.strings);
    uint32_t id = intern_bytes(&writer->known.strings, text, size);
    if (id > known) {
        put_row(writer, TABLE_STRINGS, size);
        buffer_append(&writer->pending[TABLE_STRINGS].columns[STRINGS_BYTES], text, size);
        limit_pending(writer, TABLE_STRINGS, STRINGS_BYTES);
    }
    return id;
}

/* Whether `row` is new to `table`; `id` counts from 0. */
static bool intern_row(struct intern_table *table, const uint64_t *row, size_t size, uint32_t *id) {
    uint32_t known = intern_count(table);
    *id = intern_bytes(table, row, size) - 1;
    return *id == known;
}

void writer_set_property(struct writer *writer, const char *key, const char *value) {
    put_row(writer, TABLE_PROPERTIES, string_id(writer, key), string_id(writer, value));
}

uint32_t writer_add_event(struct writer *writer, const struct profile_event *event) {
    put_row(writer, TABLE_EVENTS, string_id(writer, event->name), event->unit, event->flags,
            event->period, event->frequency, string_id(writer, event->format));
    vec_push(&writer->known.periods, event->period);
    return (uint32_t)writer->known.periods.count - 1;
}

void writer_add_tally(struct writer *writer, uint32_t event, enum tally tally, uint64_t amount) {
    if (amount)
        put_row(writer, TABLE_TALLIES, event, tally, amount);
}

uint32_t writer_thread(struct writer *writer, const struct profile_thread *thread) {
    const uint64_t row[] = {thread->pid, thread->tid, thread->process_start,
                            string_id(writer, thread->name),
                            string_id(writer, thread->process_name)};
    uint32_t id;
    if (intern_row(&writer->known.threads, row, sizeof row, &id)) {
        struct table_writer *table = &writer->pending[TABLE_THREADS];
        for (int column = 0; column < (int)COUNT_OF(row); column++)
            table_put_delta(table, column, row[column]);
        table->rows++;
        limit_pending(writer, TABLE_THREADS, THREADS_PROCESS_START);
    }
    return id;
}

uint32_t writer_add_object(struct writer *writer, const struct profile_object *object) {
    put_row(writer, TABLE_OBJECTS, object->kind, object->arch, string_id(writer, object->name),
            string_id(writer, object->path), string_id(writer, object->build_id));
    uint32_t id = (uint32_t)writer->known.frames.count;
    vec_push(&writer->known.frames, (struct map){0});
    writer_keep_code(writer, id, object->code_start, object->code, object->code_size);
    limit_pending(writer, TABLE_OBJECTS, OBJECTS_NAME);
    return id;
}

void writer_keep_code(struct writer *writer, uint32_t object, uint64_t start, const uint8_t *code,
                      size_t size) {
    if (!size || size > CODE_SIZE_LIMIT)
        return;
    put_row(writer, TABLE_CODE, object, start, size);
    buffer_append(&writer->pending[TABLE_CODE].columns[CODE_BYTES], code, size);
    limit_pending(writer, TABLE_CODE, CODE_BYTES);
}

uint32_t writer_frame(struct writer *writer, uint32_t object, uint64_t offset, bool *is_new) {
    struct dictionaries *known = &writer->known;
    uint64_t fresh = (uint64_t)known->frame_count + 1;
    uint64_t found = map_get_or_put(&known->frames.items[object], offset, fresh);
    if (is_new)
        *is_new = found == fresh;
    if (found == fresh) {
        struct table_writer *table = &writer->pending[TABLE_FRAMES];
        table_put(table, FRAMES_OBJECT, object);
        table_put_delta(table, FRAMES_OFFSET, offset);
        table->rows++;
        known->frame_count++;
        limit_pending(writer, TABLE_FRAMES, FRAMES_OFFSET);
    }
    return (uint32_t)found - 1;
}

void writer_prefetch_frame(const struct writer *writer, uint32_t object, uint64_t offset) {
    map_prefetch(&writer->known.frames.items[object], offset);
}

static uint32_t function_id(struct writer *writer, const struct profile_function *function) {
    const uint64_t row[] = {string_id(writer, function->name),
                            string_id(writer, function->short_name), function->start,
                            function->size, function->flags};
    uint32_t id;
    if (intern_row(&writer->known.functions, row, sizeof row, &id)) {
        struct table_writer *table = &writer->pending[TABLE_FUNCTIONS];
        table_put_delta(table, FUNCTIONS_NAME, row[FUNCTIONS_NAME]);
        table_put_delta(table, FUNCTIONS_SHORT_NAME, row[FUNCTIONS_SHORT_NAME]);
        table_put_delta(table, FUNCTIONS_START, function->start);
        table_put(table, FUNCTIONS_SIZE, function->size);
        table_put(table, FUNCTIONS_FLAGS, function->flags);
        table->rows++;
    }
    return id;
}

struct written_location writer_location(struct writer *writer,
                                        const struct profile_location *location) {
    uint32_t function = function_id(writer, &location->function);
    return (struct written_location){function, (uint32_t)string_id(writer, location->file),
                                     location->line};
}

void writer_name_frame_by_ids(struct writer *writer, uint32_t frame,
                              const struct written_location *locations, size_t count) {
    if (!count)
        return;
    struct table_writer *table = &writer->pending[TABLE_NAMES];
    table_put_delta(table, NAMES_FRAME, frame);
    table_put(table, NAMES_COUNT, count);
    for (size_t i = 0; i < count; i++) {
        table_put_delta(table, NAMES_FUNCTION, locations[i].function);
        table_put(table, NAMES_FILE, locations[i].file);
        table_put(table, NAMES_LINE, locations[i].line);
    }
    table->rows++;
    limit_pending(writer, TABLE_NAMES, NAMES_FUNCTION);
}

void writer_name_frame(struct writer *writer, uint32_t frame,
                       const struct profile_location *locations, size_t count) {
    /* The innermost go first, so that the real function stays. */
    size_t kept = MIN_OF(count, (size_t)INLINE_DEPTH_LIMIT);
    struct written_location written[INLINE_DEPTH_LIMIT];
    for (size_t i = 0; i < kept; i++)
        written[i] = writer_location(writer, &locations[count - kept + i]);
    writer_name_frame_by_ids(writer, frame, written, kept);
}

uint32_t writer_stack_root(struct writer *writer, enum truncation reason) {
    if (reason == TRUNCATION_NONE)
        return 0;
    if (!writer->known.truncated_object) {
        struct profile_object object = {.kind = CODE_TRUNCATED, .name = TRUNCATED_NAME};
        writer->known.truncated_object = writer_add_object(writer, &object) + 1;
    }
    return writer_stack(writer, 0,
                        writer_frame(writer, writer->known.truncated_object - 1, reason, NULL));
}

/* A new stack brings a run of new frames, each called by the one before. Those need no hashing. */
static uint64_t stack_id(struct dictionaries *known, uint32_t callers, uint64_t key) {
    if (callers == known->stacks.count || known->stacks.items[callers] == key)
        return (uint64_t)callers + 1;
    return map_get_or_put(&known->branches, key, known->stacks.count + 1);
}

uint32_t writer_stack(struct writer *writer, uint32_t callers, uint32_t frame) {
    struct dictionaries *known = &writer->known;
    uint64_t key = map_pair(callers, frame), id = stack_id(known, callers, key);
    if (id > known->stacks.count) {
        vec_push(&known->stacks, key);
        struct table_writer *table = &writer->pending[TABLE_STACKS];
        table_put(table, STACKS_PARENT, id - 1 - callers);
        table_put(table, STACKS_FRAME, frame == known->frames_stacked ? 0 : (uint64_t)frame + 1);
        known->frames_stacked = MAX_OF(known->frames_stacked, frame + 1);
        table->rows++;
        limit_pending(writer, TABLE_STACKS, STACKS_FRAME);
    }
    return (uint32_t)id;
}

/* A timer's samples come at even steps, so the change in the step is what is stored. */
static void put_time(struct writer *writer, struct table_writer *table, uint64_t time) {
    uint64_t step = time - table->previous[SAMPLES_TIME];
    table_put(table, SAMPLES_TIME, zigzag_encode(step - writer->last_time_step));
    table->previous[SAMPLES_TIME] = time;
    writer->last_time_step = table->rows ? step : 0;
}

void writer_add_sample(struct writer *writer, const struct profile_sample *sample) {
    struct table_writer *table = &writer->pending[TABLE_SAMPLES];
    uint64_t observations = MAX_OF(sample->observations, UINT64_C(1));
    uint64_t ordinary_weight = writer->known.periods.items[sample->event] * observations;
    size_t payload_size = MIN_OF(sample->payload_size, (size_t)PAYLOAD_SIZE_LIMIT);
    table_put(table, SAMPLES_STACK, sample->stack);
    table_put(table, SAMPLES_THREAD, sample->thread);
    table_put(table, SAMPLES_EVENT, sample->event);
    table_put(table, SAMPLES_KIND,
              sample->mode | sample->state << KIND_STATE_SHIFT | (sample->exact ? KIND_EXACT : 0));
    table_put(table, SAMPLES_CPU, sample->cpu < 0 ? 0 : (uint64_t)sample->cpu + 1);
    put_time(writer, table, sample->time);
    table_put(table, SAMPLES_WEIGHT, zigzag_encode(sample->weight - ordinary_weight));
    table_put(table, SAMPLES_OBSERVATIONS, observations - 1);
    table_put(table, SAMPLES_PAYLOAD_SIZE, payload_size);
    buffer_append(&table->columns[SAMPLES_PAYLOAD], sample->payload, payload_size);
    table->rows++;
    limit_pending(writer, TABLE_SAMPLES, SAMPLES_PAYLOAD);
}
