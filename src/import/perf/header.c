#include "import/perf/header.h"

#include "base/text.h"
#include "base/units.h"
#include "os/file.h"

#define SECTION_LIMIT (256 * MIB)

enum {
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_BYTES = 104,
    SECTION_BYTES = 16,
    EVENT_LIMIT = 1 << 16,
    FEATURE_FOLDER = 24,
    UPDATE_NAME = 2,
};

static struct perf_section take_section(struct cursor *cursor) {
    uint64_t offset = cursor_u64(cursor);
    return (struct perf_section){offset, cursor_u64(cursor)};
}

/* The cursor has failed unless all of the section is there. */
static struct cursor read_section(FILE *file, struct perf_section section, struct buffer *bytes) {
    size_t size =
        section.size <= SECTION_LIMIT && section.offset < INT64_MAX / 2 ? section.size : 0;
    vec_reserve(bytes, size);
    bytes->count = file_read_at(fileno(file), section.offset, bytes->items, size);
    struct cursor cursor = cursor_over(bytes->items, bytes->count);
    if (bytes->count != section.size)
        cursor_fail(&cursor);
    return cursor;
}

/* An attr has grown over the years: what the writer's lacks is zero. */
static void add_event(struct perf_header *header, struct cursor attr, struct cursor ids) {
    if (attr.left < PERF_ATTR_SIZE_VER0 || header->events.count == EVENT_LIMIT)
        return;
    struct perf_file_event event = {0};
    memcpy(&event.attr, attr.next, MIN_OF(attr.left, sizeof event.attr));
    vec_push(&header->events, event);
    while (ids.left >= sizeof(uint64_t))
        map_put(&header->event_by_id, cursor_u64(&ids), header->events.count);
}

static void read_events(struct perf_header *header, FILE *file, struct perf_section section,
                        uint64_t entry_size) {
    struct buffer table = {0}, ids = {0};
    struct cursor entries = read_section(file, section, &table);
    uint64_t ids_left = SECTION_LIMIT;
    while (entry_size > SECTION_BYTES && entries.left >= entry_size) {
        struct cursor attr = cursor_take(&entries, entry_size - SECTION_BYTES);
        struct perf_section own_ids = take_section(&entries);
        if (own_ids.size > ids_left)
            break;
        ids_left -= own_ids.size;
        add_event(header, attr, read_section(file, own_ids, &ids));
    }
    vec_free(&table);
    vec_free(&ids);
}

/* A table after the data has a section for each feature that is present. */
static void read_features(struct perf_header *header, FILE *file, uint64_t present) {
    struct buffer table = {0}, body = {0};
    struct perf_section place = {header->data.offset + header->data.size,
                                 SECTION_BYTES * (uint64_t)__builtin_popcountll(present)};
    struct cursor sections = read_section(file, place, &table);
    header->is_cut = sections.failed;
    for (; present && !sections.failed; present &= present - 1) {
        uint64_t feature = (uint64_t)__builtin_ctzll(present);
        struct perf_section section = take_section(&sections);
        if (!perf_feature_is_wanted(feature))
            continue;
        struct cursor contents = read_section(file, section, &body);
        header->is_cut |= contents.failed;
        perf_feature_read(header, feature, contents);
    }
    vec_free(&table);
    vec_free(&body);
}

static bool read_file_form(struct perf_header *header, FILE *file, struct cursor fields,
                           struct error *error) {
    uint64_t entry_size = cursor_u64(&fields);
    struct perf_section events = take_section(&fields);
    header->data = take_section(&fields);
    take_section(&fields); /* names of events, which the features have too */
    uint64_t features = cursor_u64(&fields);
    if (fields.failed || header->data.offset > INT64_MAX / 2)
        return error_set(error, "perf's header is damaged or cut short");
    if (features >> FEATURE_FOLDER & 1)
        return error_set(error, "it is one part of what 'perf record --threads' wrote, which perch "
                                "cannot read: record without --threads");
    read_events(header, file, events, entry_size);
    /* perf fills in the size when it ends. */
    if (header->data.size) {
        read_features(header, file, features);
    } else {
        header->data.size = TO_END_OF_FILE;
        header->is_cut = true;
    }
    return true;
}

bool perf_header_read(struct perf_header *header, FILE *file, struct error *error) {
    *header = (struct perf_header){.host = "", .release = "", .machine = "", .command = ""};
    uint8_t bytes[FILE_HEADER_BYTES];
    struct cursor fields = cursor_over(bytes, file_read_at(fileno(file), 0, bytes, sizeof bytes));
    const uint8_t *magic = cursor_bytes(&fields, strlen(PERF_MAGIC));
    if (!magic || memcmp(magic, PERF_MAGIC, strlen(PERF_MAGIC)) != 0)
        return error_set(error, "perch cannot read perf.data from a big-endian machine, or in the "
                                "first form of the format");
    if (cursor_u64(&fields) != PIPE_HEADER_SIZE)
        return read_file_form(header, file, fields, error);
    header->is_pipe = true;
    header->data = (struct perf_section){PIPE_HEADER_SIZE, TO_END_OF_FILE};
    return true;
}

static void take_attr(struct perf_header *header, struct cursor body) {
    struct cursor size = cursor_at(body, offsetof(struct perf_event_attr, size));
    struct cursor attr = cursor_take(&body, cursor_u32(&size));
    add_event(header, attr, body);
}

static void take_update(struct perf_header *header, struct cursor body) {
    uint64_t what = cursor_u64(&body), number = map_get(&header->event_by_id, cursor_u64(&body));
    const char *name = cursor_string(&body);
    if (what == UPDATE_NAME && number && *name)
        header->events.items[number - 1].name = arena_strdup(&header->arena, name);
}

void perf_header_take(struct perf_header *header, const struct perf_record *record) {
    struct cursor body = record->body;
    if (record->type == RECORD_ATTR) {
        take_attr(header, body);
    } else if (record->type == RECORD_EVENT_UPDATE) {
        take_update(header, body);
    } else if (record->type == RECORD_TRACING_DATA) {
        perf_tracing_data_read(header, body);
    } else if (record->type == RECORD_BUILD_ID) {
        perf_build_id_read(header, record);
    } else if (record->type == RECORD_FEATURE) {
        uint64_t feature = cursor_u64(&body);
        perf_feature_read(header, feature, body);
    }
}

void perf_header_free(struct perf_header *header) {
    vec_free(&header->events);
    map_free(&header->event_by_id);
    vec_free(&header->tracepoints);
    intern_table_free(&header->build_id_paths);
    vec_free(&header->build_ids);
    arena_free(&header->arena);
}

/* perf sees to it that all events have their ids in the same place. */
size_t perf_header_event_of(const struct perf_header *header, const struct perf_record *record) {
    if (header->events.count == 1)
        return 0;
    uint64_t number =
        map_get(&header->event_by_id, perf_record_id(&header->events.items[0].attr, record));
    return number ? number - 1 : 0;
}

const struct perf_build_id *perf_header_build_id(const struct perf_header *header,
                                                 const char *path) {
    uint32_t id = intern_find(&header->build_id_paths, path, strlen(path));
    return id && header->build_ids.items[id - 1].size ? &header->build_ids.items[id - 1] : NULL;
}

enum arch perf_header_arch(const struct perf_header *header) {
    const char *machine = header->machine;
    if (!*machine)
        return ARCH_HOST;
    if (text_equal(machine, "x86_64"))
        return ARCH_X86_64;
    if (machine[0] == 'i' && text_ends_with(machine, "86"))
        return ARCH_I386;
    if (text_equal(machine, "aarch64") || text_equal(machine, "arm64"))
        return ARCH_ARM64;
    return text_starts_with(machine, "arm") ? ARCH_ARM32 : ARCH_UNKNOWN;
}
