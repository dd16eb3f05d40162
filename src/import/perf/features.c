/* The optional parts of perf's header, as tools/perf/Documentation/perf.data-file-format.txt in the
 * kernel's source lists them. */
#include "base/text.h"
#include "import/perf/header.h"

#define HAS_BUILD_ID_SIZE (1 << 15)
#define TRACING_MAGIC "\027\010Dtracing"

enum { BUILD_ID_FIELD_SIZE = 24 };

/* A length, and text that is padded with NULs. */
static const char *take_text(struct perf_header *header, struct cursor *body, uint64_t size) {
    const uint8_t *bytes = cursor_bytes(body, size);
    return bytes ? arena_copy(&header->arena, bytes, size) : "";
}

static const char *take_string(struct perf_header *header, struct cursor *body) {
    return take_text(header, body, cursor_u32(body));
}

static void read_host(struct perf_header *header, struct cursor body) {
    header->host = take_string(header, &body);
}

static void read_release(struct perf_header *header, struct cursor body) {
    header->release = take_string(header, &body);
}

static void read_machine(struct perf_header *header, struct cursor body) {
    header->machine = take_string(header, &body);
}

static void read_cpus(struct perf_header *header, struct cursor body) {
    cursor_u32(&body); /* those that are present; the next are those online */
    header->cpus = cursor_u32(&body);
}

static void read_command(struct perf_header *header, struct cursor body) {
    struct buffer line = {0};
    for (uint32_t count = cursor_u32(&body); count && body.left; count--) {
        const char *word = take_string(header, &body);
        buffer_printf(&line, line.count ? " %s" : "%s", line.count ? word : path_basename(word));
    }
    header->command = arena_strdup(&header->arena, buffer_text(&line));
    vec_free(&line);
}

static void read_event_names(struct perf_header *header, struct cursor body) {
    uint32_t count = cursor_u32(&body), attr_size = cursor_u32(&body);
    for (uint32_t i = 0; i < count && !body.failed; i++) {
        cursor_bytes(&body, attr_size);
        uint64_t id_count = cursor_u32(&body);
        const char *name = take_string(header, &body);
        struct cursor ids = cursor_take(&body, id_count * sizeof(uint64_t));
        uint64_t number = id_count ? map_get(&header->event_by_id, cursor_u64(&ids)) : i + 1;
        if (number && number <= header->events.count && *name)
            header->events.items[number - 1].name = name;
    }
}

static void read_clock(struct perf_header *header, struct cursor body) {
    cursor_u64(&body); /* a version, and which clock it is */
    uint64_t wall = cursor_u64(&body), clock = cursor_u64(&body);
    header->wall_offset = body.failed ? 0 : wall - clock;
}

static void read_hardware_trace(struct perf_header *header, struct cursor body) {
    header->has_hardware_trace = true;
}

/* Before perf 5.11 the size was not stored, and a shorter id was padded with zeros. */
static uint8_t unpadded_size(const uint8_t *bytes) {
    static const uint8_t zeros[4];
    uint8_t size = RAW_BUILD_ID_LIMIT;
    while (size && !memcmp(bytes + size - sizeof zeros, zeros, sizeof zeros))
        size -= sizeof zeros;
    return size;
}

void perf_build_id_read(struct perf_header *header, const struct perf_record *record) {
    struct cursor body = record->body;
    cursor_u32(&body); /* a guest's pid */
    const uint8_t *field = cursor_bytes(&body, BUILD_ID_FIELD_SIZE);
    const char *path = cursor_string(&body);
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (!field || body.failed || mode >= PERF_RECORD_MISC_HYPERVISOR)
        return;
    struct perf_build_id id = {.size = record->misc & HAS_BUILD_ID_SIZE
                                           ? MIN_OF(field[RAW_BUILD_ID_LIMIT], RAW_BUILD_ID_LIMIT)
                                           : unpadded_size(field)};
    memcpy(id.bytes, field, id.size);
    uint32_t index = intern_text(&header->build_id_paths, path) - 1;
    if (index == header->build_ids.count)
        vec_push(&header->build_ids, id);
    /* One path was two files, and nothing says which was mapped when. */
    else if (memcmp(&header->build_ids.items[index], &id, sizeof id) != 0)
        header->build_ids.items[index].size = 0;
}

static void read_build_ids(struct perf_header *header, struct cursor body) {
    for (struct perf_record record; perf_record_next(&body, &record);)
        perf_build_id_read(header, &record);
}

static void read_formats(struct perf_header *header, const char *system, struct cursor *data) {
    for (uint32_t count = cursor_u32(data); count && data->left; count--) {
        const char *format = take_text(header, data, cursor_u64(data));
        const char *id = strstr(format, "\nID: ");
        if (!id || !text_starts_with(format, "name: "))
            continue;
        const char *name = format + strlen("name: ");
        struct perf_tracepoint tracepoint = {
            strtoull(id + strlen("\nID: "), NULL, 10),
            arena_printf(&header->arena, "%.200s:%.*s", system, (int)strcspn(name, "\n"), name),
            format};
        vec_push(&header->tracepoints, tracepoint);
    }
}

void perf_tracing_data_read(struct perf_header *header, struct cursor data) {
    if (!text_starts_with(cursor_string(&data), TRACING_MAGIC))
        return;
    cursor_bytes(&data, 6);       /* byte order, the size of a long, the size of a page */
    for (int i = 0; i < 2; i++) { /* the layouts of ftrace's own buffer */
        cursor_string(&data);
        cursor_bytes(&data, cursor_u64(&data));
    }
    read_formats(header, "ftrace", &data);
    for (uint32_t systems = cursor_u32(&data); systems && data.left; systems--)
        read_formats(header, cursor_string(&data), &data);
}

static void (*const readers[])(struct perf_header *header, struct cursor body) = {
    [1] = perf_tracing_data_read,
    [2] = read_build_ids,
    [3] = read_host,
    [4] = read_release,
    [6] = read_machine,
    [7] = read_cpus,
    [11] = read_command,
    [12] = read_event_names,
    [18] = read_hardware_trace,
    [29] = read_clock,
};

bool perf_feature_is_wanted(uint64_t feature) {
    return feature < COUNT_OF(readers) && readers[feature];
}

void perf_feature_read(struct perf_header *header, uint64_t feature, struct cursor body) {
    if (perf_feature_is_wanted(feature) && !body.failed)
        readers[feature](header, body);
}
