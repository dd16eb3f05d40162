/* Decodes the tables that define what samples refer to. Each row is checked before it is added. */
#include "base/text.h"
#include "profile/source.h"
#include "profile/table.h"

/* Costs are about the bytes that a row takes here and in the analysis. */
enum { NOTE_LIMIT = 1000, PLACE_COST = 64 };

struct reading {
    struct profile *profile;
    struct segment_ids *ids;
    struct table_reader table;
};

static uint64_t number(struct reading *reading, int column) {
    return table_get(&reading->table, column);
}

static uint64_t delta(struct reading *reading, int column) {
    return table_get_delta(&reading->table, column);
}

static void charge(struct reading *reading, uint64_t amount) {
    reading->table.invalid |= !allowance_take(&reading->profile->allowance, amount);
}

/* Each use is charged, as views copy and compare a name once for each row that has it. */
static const char *string(struct reading *reading, uint64_t id) {
    const text_vec *strings = &reading->ids->strings;
    id = table_check(&reading->table, id, strings->count + 1);
    const char *found = id ? strings->items[id - 1] : "";
    charge(reading, strlen(found));
    return found;
}

static const char *text(struct reading *reading, int column) {
    return string(reading, number(reading, column));
}

static uint32_t id_in(struct reading *reading, struct id_range range, uint64_t id) {
    return range.first + table_check(&reading->table, id, range.count);
}

/* A value from a later version falls back on `otherwise`. */
static uint32_t choice(struct reading *reading, int column, uint32_t limit, uint32_t otherwise) {
    uint64_t value = number(reading, column);
    return value < limit ? (uint32_t)value : otherwise;
}

static void *bytes(struct reading *reading, int column, uint64_t size, uint64_t limit) {
    size = table_check(&reading->table, size, limit + 1);
    const uint8_t *stored = cursor_bytes(&reading->table.columns[column], size);
    reading->table.invalid |= reading->table.columns[column].failed;
    return arena_copy(&reading->profile->arena, stored, stored ? size : 0);
}

static bool row_is_good(const struct reading *reading) {
    return !reading->table.invalid;
}

static struct profile_segment *segment(const struct reading *reading) {
    return &reading->profile->segments.items[reading->ids->segment];
}

static void read_string(struct reading *reading) {
    const char *copy =
        bytes(reading, STRINGS_BYTES, number(reading, STRINGS_SIZE), STRING_SIZE_LIMIT);
    vec_push(&reading->ids->strings, copy);
}

static void add_note(struct profile *profile, const char *note) {
    size_t known = profile->notes.count;
    if (known < NOTE_LIMIT && intern_text(&profile->known_notes, note) > known)
        vec_push(&profile->notes, note);
}

static void read_property(struct reading *reading) {
    struct profile_property property = {text(reading, PROPERTIES_KEY),
                                        text(reading, PROPERTIES_VALUE)};
    if (!row_is_good(reading))
        return;
    if (text_equal(property.key, PROPERTY_NOTE))
        add_note(reading->profile, property.value);
    else
        vec_push(&segment(reading)->properties, property);
}

/* Equal events of different segments are one event; those of one segment stay apart. */
static uint64_t event_key(struct reading *reading, const struct profile_event *event) {
    struct intern_table *kinds = &reading->profile->event_kinds;
    const uint64_t parts[] = {intern_text(kinds, event->name), intern_text(kinds, event->format),
                              event->unit, event->flags, event->period};
    uint32_t kind = intern_bytes(kinds, parts, sizeof parts);
    uint64_t count = map_get(&reading->ids->events_of_kind, kind) + 1;
    map_put(&reading->ids->events_of_kind, kind, count);
    return map_pair(kind, (uint32_t)count);
}

static void read_event(struct reading *reading) {
    struct profile *profile = reading->profile;
    struct profile_event event = {
        .name = text(reading, EVENTS_NAME),
        .unit = choice(reading, EVENTS_UNIT, UNIT_LIMIT, UNIT_COUNT),
        .flags = (uint32_t)number(reading, EVENTS_FLAGS),
        .period = number(reading, EVENTS_PERIOD),
        .frequency = number(reading, EVENTS_FREQUENCY),
        .format = text(reading, EVENTS_FORMAT),
    };
    uint64_t key = event_key(reading, &event), known = map_get(&profile->event_ids, key);
    uint32_t id = table_check(&reading->table, known ? known - 1 : profile->events.count,
                              PROFILE_EVENT_LIMIT);
    if (!row_is_good(reading))
        return;
    if (!known) {
        vec_push(&profile->events, event);
        map_put(&profile->event_ids, key, id + 1);
    }
    vec_push(&reading->ids->events, id);
}

static void read_tally(struct reading *reading) {
    const u32_vec *events = &reading->ids->events;
    uint32_t event = table_check(&reading->table, number(reading, TALLIES_EVENT), events->count);
    uint64_t kind = number(reading, TALLIES_KIND), amount = number(reading, TALLIES_AMOUNT);
    if (row_is_good(reading) && kind < TALLY_COUNT)
        reading->profile->events.items[events->items[event]].tallies[kind] += amount;
}

static void read_thread(struct reading *reading) {
    struct profile_thread thread = {
        .pid = (uint32_t)delta(reading, THREADS_PID),
        .tid = (uint32_t)delta(reading, THREADS_TID),
        .process_start = delta(reading, THREADS_PROCESS_START),
        .name = string(reading, delta(reading, THREADS_NAME)),
        .process_name = string(reading, delta(reading, THREADS_PROCESS_NAME)),
        .segment = reading->ids->segment,
    };
    if (!row_is_good(reading))
        return;
    vec_push(&reading->profile->threads, thread);
    reading->ids->threads.count++;
}

static void read_object(struct reading *reading) {
    struct profile_object object = {
        .kind = choice(reading, OBJECTS_KIND, CODE_KIND_LIMIT, CODE_UNKNOWN),
        .arch = choice(reading, OBJECTS_ARCH, ARCH_COUNT, ARCH_UNKNOWN),
        .name = text(reading, OBJECTS_NAME),
        .path = text(reading, OBJECTS_PATH),
        .build_id = text(reading, OBJECTS_BUILD_ID),
    };
    if (!row_is_good(reading))
        return;
    vec_push(&reading->profile->objects, object);
    reading->ids->objects.count++;
}

static void read_code(struct reading *reading) {
    uint32_t id = id_in(reading, reading->ids->objects, number(reading, CODE_OBJECT));
    uint64_t start = number(reading, CODE_START), size = number(reading, CODE_SIZE);
    const uint8_t *code = bytes(reading, CODE_BYTES, size, CODE_SIZE_LIMIT);
    if (!row_is_good(reading))
        return;
    struct profile_object *object = &reading->profile->objects.items[id];
    object->code = code;
    object->code_size = size;
    object->code_start = start;
}

static void read_function(struct reading *reading) {
    struct profile_function function = {
        .name = string(reading, delta(reading, FUNCTIONS_NAME)),
        .short_name = string(reading, delta(reading, FUNCTIONS_SHORT_NAME)),
        .start = delta(reading, FUNCTIONS_START),
        .size = number(reading, FUNCTIONS_SIZE),
        .flags = (uint32_t)number(reading, FUNCTIONS_FLAGS),
    };
    if (!row_is_good(reading))
        return;
    vec_push(&reading->profile->functions, function);
    reading->ids->functions.count++;
}

static void read_frame(struct reading *reading) {
    struct profile_frame frame = {
        .object = id_in(reading, reading->ids->objects, number(reading, FRAMES_OBJECT)),
        .offset = delta(reading, FRAMES_OFFSET),
    };
    if (!row_is_good(reading))
        return;
    vec_push(&reading->profile->frames, frame);
    reading->ids->frames.count++;
}

static void read_name(struct reading *reading) {
    uint32_t frame = id_in(reading, reading->ids->frames, delta(reading, NAMES_FRAME));
    size_t most = MIN_OF(reading->table.columns[NAMES_FUNCTION].left, (size_t)INLINE_DEPTH_LIMIT);
    uint32_t count = table_check(&reading->table, number(reading, NAMES_COUNT), most + 1);
    charge(reading, (uint64_t)count * PLACE_COST);
    struct profile_place *places = arena_alloc(&reading->profile->arena, count * sizeof *places);
    for (uint32_t i = 0; i < count; i++)
        places[i] = (struct profile_place){
            .function = id_in(reading, reading->ids->functions, delta(reading, NAMES_FUNCTION)),
            .file = text(reading, NAMES_FILE),
            .line = (uint32_t)number(reading, NAMES_LINE),
        };
    if (!row_is_good(reading))
        return;
    reading->profile->frames.items[frame].places = places;
    reading->profile->frames.items[frame].place_count = count;
}

static enum truncation truncation_of(const struct profile *profile, uint32_t frame_id) {
    const struct profile_frame *frame = &profile->frames.items[frame_id];
    if (profile->objects.items[frame->object].kind != CODE_TRUNCATED)
        return TRUNCATION_NONE;
    return frame->offset && frame->offset < TRUNCATION_COUNT ? frame->offset : TRUNCATION_UNKNOWN;
}

static void read_stack(struct reading *reading) {
    struct profile *profile = reading->profile;
    struct segment_ids *ids = reading->ids;
    uint32_t back =
        table_check(&reading->table, number(reading, STACKS_PARENT), ids->stacks.count + 1);
    uint64_t stored_frame = number(reading, STACKS_FRAME);
    uint32_t frame =
        id_in(reading, ids->frames, stored_frame ? stored_frame - 1 : ids->frames_stacked);
    uint32_t callers = back < ids->stacks.count ? (uint32_t)profile->stacks.count - 1 - back : 0;
    struct profile_stack stack = profile->stacks.items[callers];
    table_check(&reading->table, stack.depth, STACK_DEPTH_LIMIT);
    if (!row_is_good(reading))
        return;
    vec_push(&profile->stacks,
             (struct profile_stack){callers, frame, stack.depth + 1,
                                    callers ? stack.truncation : truncation_of(profile, frame)});
    ids->frames_stacked = MAX_OF(ids->frames_stacked, frame - ids->frames.first + 1);
    ids->stacks.count++;
}

static void read_clock(struct reading *reading) {
    uint64_t start = number(reading, CLOCK_START), start_wall = number(reading, CLOCK_START_WALL);
    uint64_t end = number(reading, CLOCK_END);
    if (!row_is_good(reading))
        return;
    segment(reading)->start = start;
    segment(reading)->start_wall = start_wall;
    segment(reading)->end = MAX_OF(start, end);
}

bool dictionary_read(struct profile *profile, struct segment_ids *ids, struct cursor body) {
    static const struct {
        void (*read)(struct reading *);
        uint64_t cost;
    } row_readers[] = {
        [TABLE_STRINGS] = {read_string, 32},  [TABLE_PROPERTIES] = {read_property, 32},
        [TABLE_EVENTS] = {read_event, 128},   [TABLE_TALLIES] = {read_tally, 0},
        [TABLE_THREADS] = {read_thread, 128}, [TABLE_OBJECTS] = {read_object, 128},
        [TABLE_CODE] = {read_code, 16},       [TABLE_FUNCTIONS] = {read_function, 128},
        [TABLE_FRAMES] = {read_frame, 128},   [TABLE_NAMES] = {read_name, 0},
        [TABLE_STACKS] = {read_stack, 16},    [TABLE_CLOCK] = {read_clock, 0},
    };
    struct reading reading = {profile, ids};
    while (table_next(&body, &reading.table)) {
        if (reading.table.id >= COUNT_OF(row_readers))
            continue;
        charge(&reading, reading.table.rows * row_readers[reading.table.id].cost);
        for (uint64_t row = 0; row < reading.table.rows && row_is_good(&reading); row++)
            row_readers[reading.table.id].read(&reading);
        if (!row_is_good(&reading))
            return false;
    }
    return !body.failed;
}
