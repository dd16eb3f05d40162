#include "sampler/perf/records.h"

#include "base/text.h"
#include "sampler/perf/registers.h"

#define TRAILER_FIELDS                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define BRANCH_HARDWARE_INDEX (UINT64_C(1) << 17)
#define BRANCH_COUNTERS (UINT64_C(1) << 19)

bool perf_record_next(struct cursor *records, struct perf_record *record) {
    if (!records->left)
        return false;
    record->type = cursor_u32(records);
    record->misc = cursor_u16(records);
    record->body =
        cursor_take(records, (uint64_t)cursor_u16(records) - sizeof(struct perf_event_header));
    return !records->failed;
}

/* The size of the fields of `which` that `type` has, where each is 8 bytes. */
static size_t size_of(uint64_t type, uint64_t which) {
    return 8 * (size_t)__builtin_popcountll(type & which);
}

static uint64_t optional(struct cursor *body, uint64_t type, uint64_t field) {
    return type & field ? cursor_u64(body) : 0;
}

uint64_t perf_record_id(const struct perf_event_attr *attr, const struct perf_record *record) {
    uint64_t type = attr->sample_type;
    bool identifier = type & PERF_SAMPLE_IDENTIFIER, sample = record->type == PERF_RECORD_SAMPLE;
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || (!sample && !attr->sample_id_all))
        return 0;
    size_t before =
        size_of(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
    size_t after = size_of(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
    size_t offset =
        sample ? (identifier ? 0 : before) : record->body.left - 8 - (identifier ? 0 : after);
    struct cursor id = cursor_at(record->body, offset);
    return cursor_u64(&id);
}

static void read_task(struct cursor *body, struct raw_event *event) {
    event->pid = cursor_u32(body);
    event->tid = cursor_u32(body);
}

static void read_task_and_time(struct cursor *body, uint64_t type, struct raw_event *event) {
    if (type & PERF_SAMPLE_TID)
        read_task(body, event);
    event->time = optional(body, type, PERF_SAMPLE_TIME);
}

static void read_cpu(struct cursor *body, uint64_t type, struct raw_event *event) {
    cursor_bytes(body, size_of(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
    event->cpu = type & PERF_SAMPLE_CPU ? (int32_t)cursor_u64(body) : NO_CPU;
}

static const uint8_t *take_array(struct cursor *body, uint64_t count, size_t item_size) {
    return cursor_bytes(body, count > body->left ? UINT64_MAX : count * item_size);
}

static void skip_counter_values(struct cursor *body, uint64_t format) {
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;
    cursor_bytes(body,
                 size_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    take_array(body, count, 8 + size_of(format, PERF_FORMAT_ID | READ_FORMAT_LOST));
}

static void skip_branches(struct cursor *body, uint64_t branch_type) {
    uint64_t count = cursor_u64(body);
    optional(body, branch_type, BRANCH_HARDWARE_INDEX);
    take_array(body, count, 24 + size_of(branch_type, BRANCH_COUNTERS));
}

/* Marks in the chain say whose addresses follow. A 32-bit kernel writes them in full too. */
static void read_chain(struct cursor *body, struct raw_sample *sample) {
    uint64_t count = cursor_u64(body);
    const uint64_t *addresses = (const void *)take_array(body, count, 8);
    struct address_chain *chain = NULL;
    for (uint64_t i = 0; addresses && i < count; i++) {
        if (addresses[i] < (uint64_t)PERF_CONTEXT_MAX) {
            if (chain)
                chain->count++;
            continue;
        }
        chain = addresses[i] == (uint64_t)PERF_CONTEXT_KERNEL ? &sample->kernel_chain
                : addresses[i] == (uint64_t)PERF_CONTEXT_USER ? &sample->user_chain
                                                              : NULL;
        if (chain)
            *chain = (struct address_chain){addresses + i + 1, 0};
    }
}

static void read_stack(struct cursor *body, struct raw_sample *sample) {
    uint64_t room = cursor_u64(body);
    const uint8_t *bytes = cursor_bytes(body, room);
    uint64_t copied = room ? cursor_u64(body) : 0;
    const struct machine *machine = machine_for(sample->registers.arch);
    if (machine && copied <= room)
        sample->stack =
            (struct stack_copy){bytes, sample->registers.values[machine->sp], copied,
                                copied < room ? TRUNCATION_STACK_GAP : TRUNCATION_STACK_LIMIT};
}

static void read_sample_tail(struct cursor *body, const struct perf_event_attr *attr,
                             enum arch machine, struct raw_sample *sample) {
    uint64_t type = attr->sample_type;
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(body, attr->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        read_chain(body, sample);
    if (type & PERF_SAMPLE_RAW) {
        sample->payload_size = cursor_u32(body);
        sample->payload = cursor_bytes(body, sample->payload_size);
    }
    if (type & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(body, attr->branch_sample_type);
    if (type & PERF_SAMPLE_REGS_USER)
        perf_registers_read(body, machine, attr->sample_regs_user, &sample->registers);
    if (type & PERF_SAMPLE_STACK_USER)
        read_stack(body, sample);
}

static bool decode_sample(const struct perf_event_attr *attr, enum arch machine,
                          const struct perf_record *record, struct raw_event *event) {
    struct cursor body = record->body;
    struct raw_sample *sample = &event->sample;
    uint64_t type = attr->sample_type;
    optional(&body, type, PERF_SAMPLE_IDENTIFIER);
    const uint64_t *ip = type & PERF_SAMPLE_IP ? (const void *)cursor_bytes(&body, 8) : NULL;
    read_task_and_time(&body, type, event);
    optional(&body, type, PERF_SAMPLE_ADDR);
    read_cpu(&body, type, event);
    uint64_t fixed_period = attr->freq ? 1 : attr->sample_period;
    sample->weight = type & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : fixed_period;
    sample->exact = !attr->freq && attr->sample_period == 1;
    read_sample_tail(&body, attr, machine, sample);

    unsigned cpu_mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    bool in_user = cpu_mode == PERF_RECORD_MISC_USER;
    /* An address in a virtual machine would be given a name of the host's kernel. */
    bool in_host = cpu_mode < PERF_RECORD_MISC_HYPERVISOR;
    sample->mode = in_user ? MODE_USER : MODE_SYSTEM;
    struct address_chain *own = in_user ? &sample->user_chain : &sample->kernel_chain;
    if (ip && in_host && !own->count && !(in_user && sample->registers.arch))
        *own = (struct address_chain){ip, 1};
    if (!in_user && event->pid == 0 && !sample->registers.arch && type & PERF_SAMPLE_TID)
        sample->mode = MODE_IDLE;
    return !body.failed;
}

static void read_file_identity(struct cursor *body, uint16_t misc, struct raw_map *map) {
    struct cursor identity = cursor_take(body, 24);
    cursor_bytes(body, 8); /* protection and flags */
    if (!(misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
        map->device = (uint64_t)cursor_u32(&identity) << 32;
        map->device |= cursor_u32(&identity);
        map->inode = cursor_u64(&identity);
        return;
    }
    uint8_t size = (uint8_t)cursor_u32(&identity);
    const uint8_t *build_id = cursor_bytes(&identity, size);
    if (build_id) {
        memcpy(map->build_id, build_id, size);
        map->build_id_size = size;
    }
}

static bool decode_map(const struct perf_record *record, struct cursor *body,
                       struct raw_event *event) {
    struct raw_map *map = &event->map;
    event->kind = RAW_MAP;
    read_task(body, event);
    map->start = cursor_u64(body);
    map->size = cursor_u64(body);
    map->file_offset = cursor_u64(body);
    if (record->type == PERF_RECORD_MMAP2)
        read_file_identity(body, record->misc, map);
    map->path = cursor_string(body);
    if (text_equal(map->path, "//anon"))
        map->path = "";
    map->in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    return !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
}

static void decode_task_change(const struct perf_record *record, struct cursor *body,
                               struct raw_event *event) {
    event->kind = record->type == PERF_RECORD_FORK ? RAW_FORK : RAW_EXIT;
    event->pid = cursor_u32(body);
    event->parent.pid = cursor_u32(body);
    event->tid = cursor_u32(body);
    event->parent.tid = cursor_u32(body);
}

static void decode_tally(struct raw_event *event, enum tally kind, uint64_t amount) {
    event->kind = RAW_TALLY;
    event->tally.kind = kind;
    event->tally.amount = amount;
}

static bool decode_other(const struct perf_record *record, struct cursor *body,
                         struct raw_event *event) {
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return decode_map(record, body, event);
    case PERF_RECORD_COMM:
        event->kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? RAW_EXEC : RAW_RENAME;
        read_task(body, event);
        event->text = cursor_string(body);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        decode_task_change(record, body, event);
        return true;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        event->kind = RAW_SWITCH;
        if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
            event->state =
                record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? STATE_RUNNABLE : STATE_WAITING;
        return true;
    case PERF_RECORD_LOST:
        cursor_u64(body); /* the id */
        decode_tally(event, TALLY_LOST, cursor_u64(body));
        return true;
    case PERF_RECORD_THROTTLE:
        decode_tally(event, TALLY_THROTTLED, 1);
        return true;
    default:
        return false;
    }
}

bool perf_record_decode(const struct perf_event_attr *attr, enum arch machine,
                        const struct perf_record *record, struct raw_event *event) {
    memset(event, 0, sizeof *event);
    event->cpu = NO_CPU;
    if (record->type == PERF_RECORD_SAMPLE)
        return decode_sample(attr, machine, record, event);
    struct cursor body = record->body;
    size_t trailer_size = size_of(attr->sample_type, TRAILER_FIELDS);
    if (attr->sample_id_all && trailer_size <= body.left) {
        struct cursor trailer = cursor_at(body, body.left - trailer_size);
        read_task_and_time(&trailer, attr->sample_type, event);
        read_cpu(&trailer, attr->sample_type, event);
    }
    return decode_other(record, &body, event) && !body.failed;
}
