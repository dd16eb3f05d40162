/* perf.data: a first look finds what the recording must begin with, and a second sends the records
 * through the recorder. */
#include "base/units.h"
#include "import/importer.h"
#include "import/perf/replay.h"
#include "os/file_facts.h"
#include "profile/format.h"
#include "recorder/raw_queue.h"
#include "recorder/recorder.h"

/* Old perfs mark no rounds. This much memory of events counts as one; less in a small file. */
#define ROUND_LIMIT (512 * MIB)
#define SMALL_ROUND_LIMIT (64 * MIB)

struct conversion {
    FILE *input;
    struct allowance *allowance;
    uint64_t written;
    struct perf_header header;
    struct perf_events events;
    struct local_kernel kernel;
    uint64_t start;
    VEC(struct profile_property) properties;
    struct raw_queue *queue;
    struct recorder *recorder;
    uint64_t delivered; /* up to this time */
};

static bool is_perf_data(struct cursor head) {
    static const char *const magics[] = {PERF_MAGIC, "2ELIFREP", "PERFFILE"};
    const uint8_t *magic = cursor_bytes(&head, strlen(PERF_MAGIC));
    for (size_t i = 0; magic && i < COUNT_OF(magics); i++)
        if (!memcmp(magic, magics[i], strlen(PERF_MAGIC)))
            return true;
    return false;
}

static void survey_record(struct conversion *conversion, const struct perf_record *record) {
    const struct perf_header *header = &conversion->header;
    const struct perf_event_attr *attr =
        &header->events.items[perf_header_event_of(header, record)].attr;
    struct raw_event event;
    if (!perf_record_decode(attr, perf_header_arch(header), record, &event))
        return;
    if (event.kind == RAW_MAP && event.map.in_kernel)
        local_kernel_learn(&conversion->kernel, &event.map);
    if (event.kind == RAW_SAMPLE && event.time)
        conversion->start = conversion->start ? MIN_OF(conversion->start, event.time) : event.time;
}

/* The first sample is in the first two rounds that have any. A pipe has build IDs all along. */
static void survey(struct conversion *conversion) {
    struct perf_header *header = &conversion->header;
    struct allowance allowance = *conversion->allowance;
    struct perf_stream *stream = perf_stream_open(conversion->input, header->data, &allowance);
    struct perf_record record;
    for (int rounds = 0; (header->is_pipe || rounds < 2) && perf_stream_next(stream, &record);) {
        if (record.type == RECORD_FINISHED_ROUND)
            rounds += conversion->start && rounds < 2;
        else if (record.type >= RECORD_ATTR)
            perf_header_take(header, &record);
        else if (header->events.count && rounds < 2)
            survey_record(conversion, &record);
    }
    conversion->allowance->is_spent |= allowance.is_spent;
    perf_stream_close(stream);
}

static void add_property(struct conversion *conversion, const char *key, const char *value) {
    if (*value)
        vec_push(&conversion->properties, (struct profile_property){key, value});
}

static void add_caveats(struct conversion *conversion) {
    if (conversion->header.has_hardware_trace)
        add_property(conversion, PROPERTY_NOTE,
                     "perf's hardware trace is not read: turn it into samples with 'perf inject "
                     "--itrace'");
    vec_each (event, &conversion->header.events)
        if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
            event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
            add_property(conversion, PROPERTY_NOTE,
                         "stacks from perf's branch records (--call-graph lbr) are not read");
}

static void describe(struct conversion *conversion) {
    struct perf_header *header = &conversion->header;
    add_property(conversion, PROPERTY_SAMPLER, "perf.data");
    add_property(conversion, PROPERTY_COMMAND, header->command);
    add_property(conversion, PROPERTY_HOST, header->host);
    if (*header->release)
        add_property(conversion, PROPERTY_SYSTEM,
                     arena_printf(&header->arena, "Linux %s", header->release));
    enum arch arch = perf_header_arch(header);
    add_property(conversion, PROPERTY_ARCH,
                 arch && *header->machine ? arch_name(arch) : header->machine);
    if (header->cpus)
        add_property(conversion, PROPERTY_CPUS, arena_printf(&header->arena, "%u", header->cpus));
    add_caveats(conversion);
}

static void begin_recorder(struct conversion *conversion, FILE *output) {
    struct recorder_options options = {
        .events = conversion->events.described.items,
        .event_count = conversion->events.described.count,
        .properties = conversion->properties.items,
        .property_count = conversion->properties.count,
        .kallsyms = conversion->kernel.kallsyms,
        .lines = true,
    };
    uint64_t offset = conversion->header.wall_offset;
    conversion->recorder =
        recorder_new(&options, output, conversion->start, offset ? conversion->start + offset : 0);
    conversion->queue = raw_queue_new(SIZE_MAX);
}

static void deliver(struct conversion *conversion, uint64_t watermark) {
    raw_queue_publish(conversion->queue, watermark);
    raw_queue_deliver(conversion->queue, recorder_sink(conversion->recorder));
}

/* A write that fails here is told again when the recording ends. */
static void advance(struct conversion *conversion, uint64_t time) {
    conversion->delivered = MAX_OF(conversion->delivered, time);
    deliver(conversion, conversion->delivered);
    recorder_advance(conversion->recorder, conversion->delivered, NULL);
}

/* In a round perf empties each CPU's buffer once, so nothing in the next is older than the last of
 * the one before. */
static enum stream_end replay_stream(struct conversion *conversion, struct replay *replay) {
    struct perf_stream *stream =
        perf_stream_open(conversion->input, conversion->header.data, conversion->allowance);
    uint64_t last_round = 0, size = file_facts_of(fileno(conversion->input)).size;
    uint64_t round_limit = MIN_OF(SMALL_ROUND_LIMIT + 16 * size, ROUND_LIMIT);
    for (struct perf_record record; perf_stream_next(stream, &record);) {
        if (record.type < RECORD_ATTR)
            replay_record(replay, &record);
        if (record.type == RECORD_FINISHED_ROUND ||
            raw_queue_fresh_bytes(conversion->queue) > round_limit) {
            advance(conversion, last_round);
            last_round = replay->latest;
        }
    }
    return perf_stream_close(stream);
}

static bool convert(struct conversion *conversion, FILE *output, struct error *error) {
    survey(conversion);
    if (!allowance_check(conversion->allowance, error))
        return false;
    if (conversion->header.events.count > PROFILE_EVENT_LIMIT)
        return error_set(error, "it has more than %d events", PROFILE_EVENT_LIMIT);
    conversion->events = perf_events_describe(&conversion->header);
    if (!conversion->events.described.count)
        return error_set(error, conversion->header.events.count
                                    ? "perf sampled no event into it"
                                    : "perf's list of events is damaged or cut short");
    local_kernel_find(&conversion->kernel, &conversion->header);
    describe(conversion);
    begin_recorder(conversion, output);
    struct replay replay = {&conversion->header,
                            &conversion->events,
                            &conversion->kernel,
                            {conversion->start, conversion->written},
                            raw_queue_sink(conversion->queue),
                            conversion->allowance};
    replay_begin(&replay);
    enum stream_end end = replay_stream(conversion, &replay);
    if (end == STREAM_DAMAGED)
        raw_emit_note(replay.sink, "one of perf's records is damaged, and those after it are lost");
    replay_end(&replay);
    if (!allowance_check(conversion->allowance, error))
        return false;
    deliver(conversion, UINT64_MAX);
    return end == STREAM_WHOLE && !conversion->header.is_cut
               ? recorder_finish(conversion->recorder, replay.latest, error)
               : recorder_break_off(conversion->recorder, replay.latest, error);
}

static bool import_perf_data(FILE *input, const struct import_options *options, FILE *output,
                             struct error *error) {
    struct conversion conversion = {input, options->allowance, options->written};
    bool converted =
        perf_header_read(&conversion.header, input, error) && convert(&conversion, output, error);
    recorder_free(conversion.recorder);
    raw_queue_free(conversion.queue);
    vec_free(&conversion.properties);
    local_kernel_free(&conversion.kernel);
    perf_events_free(&conversion.events);
    perf_header_free(&conversion.header);
    return converted;
}

const struct importer perf_data_importer = {is_perf_data, import_perf_data};
