#include "sampler/etw/events.h"

enum { POINTER = 8 };

const struct etw_guid etw_perf_info_guid = {
    0xce1dbfb4, 0x137e, 0x4da6, {0x87, 0xb0, 0x3f, 0x59, 0xaa, 0x10, 0x2c, 0xbc}};
static const struct etw_guid stack_walk_guid = {
    0xdef2fe46, 0x7bd6, 0x4b80, {0xbd, 0x94, 0xf5, 0x7f, 0xe2, 0x0d, 0x0c, 0xe3}};
static const struct etw_guid process_guid = {
    0x3d6fa8d0, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}};
static const struct etw_guid thread_guid = {
    0x3d6fa8d1, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}};
static const struct etw_guid image_guid = {
    0x2cb15d1d, 0x5fc1, 0x11d2, {0xab, 0xe1, 0x00, 0xa0, 0xc9, 0x11, 0xf5, 0x18}};
static const struct etw_guid lost_guid = {
    0x6a399ae0, 0x4bc6, 0x4de9, {0x87, 0x0b, 0x36, 0x57, 0xf8, 0x94, 0x7e, 0x7e}};

static const struct {
    const struct etw_guid *provider;
    uint8_t type;
    enum etw_kind kind;
    enum etw_change change;
} known[] = {
    {&etw_perf_info_guid, ETW_TYPE_SAMPLE, ETW_SAMPLE},
    {&stack_walk_guid, 32, ETW_STACK},
    {&etw_perf_info_guid, 72, ETW_INTERVAL},
    {&etw_perf_info_guid, 73, ETW_INTERVAL},
    {&process_guid, 1, ETW_PROCESS, ETW_BEGINS},
    {&process_guid, 2, ETW_PROCESS, ETW_ENDS},
    {&process_guid, 3, ETW_PROCESS, ETW_WAS_THERE},
    {&thread_guid, 1, ETW_THREAD, ETW_BEGINS},
    {&thread_guid, 2, ETW_THREAD, ETW_ENDS},
    {&thread_guid, 3, ETW_THREAD, ETW_WAS_THERE},
    {&thread_guid, 72, ETW_THREAD_NAME},
    {&image_guid, 10, ETW_IMAGE, ETW_BEGINS},
    {&process_guid, 10, ETW_IMAGE, ETW_BEGINS}, /* some versions log loads under this provider */
    {&image_guid, 2, ETW_IMAGE, ETW_ENDS},
    {&image_guid, 3, ETW_IMAGE, ETW_WAS_THERE},
    {&lost_guid, 32, ETW_LOSS},
    {&lost_guid, 33, ETW_LOSS},
};

/* The third byte of `Count` has a bit for a deferred procedure call and one for an interrupt. */
static void parse_sample(struct etw_event *event, struct cursor *fields) {
    event->address = cursor_u64(fields);
    event->tid = cursor_u32(fields);
    event->in_interrupt = cursor_u32(fields) >> 16 & 3;
}

/* Sources other than 0 are hardware counters. */
static void parse_interval(struct etw_event *event, struct cursor *fields) {
    uint32_t source = cursor_u32(fields);
    event->interval = 100 * (uint64_t)cursor_u32(fields);
    if (source || !event->interval)
        event->kind = ETW_OTHER;
}

static void parse_stack(struct etw_event *event, struct cursor *fields) {
    event->sample_ticks = cursor_u64(fields);
    event->pid = cursor_u32(fields);
    event->tid = cursor_u32(fields);
    event->frames = cursor_take(fields, fields->left / POINTER * POINTER);
}

/* Four zero bytes, or a TOKEN_USER and then the SID itself. */
static void skip_user(struct cursor *fields) {
    if (!cursor_u32(fields))
        return;
    cursor_bytes(fields, 2 * POINTER - 4 + 1);
    size_t sub_authorities = cursor_u8(fields);
    cursor_bytes(fields, 6 + 4 * sub_authorities);
}

static void parse_process(struct etw_event *event, struct cursor *fields, unsigned version) {
    cursor_bytes(fields, POINTER);
    event->pid = cursor_u32(fields);
    event->parent_pid = cursor_u32(fields);
    cursor_bytes(fields, 8 + (version >= 3 ? POINTER : 0) + (version >= 4 ? 4 : 0));
    skip_user(fields);
    const char *name = cursor_string(fields);
    event->name = cursor_over(name, strlen(name) + 1);
}

/* Windows 10 added the name, without a new version. */
static void parse_thread(struct etw_event *event, struct cursor *fields) {
    event->pid = cursor_u32(fields);
    event->tid = cursor_u32(fields);
    cursor_bytes(fields, 2 * POINTER);
    event->has_user_side = cursor_u64(fields);
    event->name = cursor_at(*fields, 4 * POINTER + 8);
}

static void parse_thread_name(struct etw_event *event, struct cursor *fields) {
    event->pid = cursor_u32(fields);
    event->tid = cursor_u32(fields);
    event->name = *fields;
}

static void parse_image(struct etw_event *event, struct cursor *fields) {
    event->address = cursor_u64(fields);
    event->stamp.image_size = (uint32_t)cursor_u64(fields);
    event->pid = cursor_u32(fields);
    event->stamp.checksum = cursor_u32(fields);
    event->stamp.time = cursor_u32(fields);
    cursor_bytes(fields, 4 + POINTER + 16);
    event->name = *fields;
    fields->failed |= !event->stamp.image_size || event->stamp.image_size > ~event->address;
}

struct etw_event etw_event_parse(const struct etw_record *record) {
    struct etw_event event = {ETW_OTHER};
    for (size_t i = 0; i < COUNT_OF(known) && !event.kind; i++)
        if (known[i].type == record->type &&
            memcmp(known[i].provider, &record->provider, sizeof record->provider) == 0)
            event = (struct etw_event){known[i].kind, known[i].change};
    struct cursor fields = record->payload;
    if (event.kind == ETW_SAMPLE)
        parse_sample(&event, &fields);
    else if (event.kind == ETW_INTERVAL)
        parse_interval(&event, &fields);
    else if (event.kind == ETW_STACK)
        parse_stack(&event, &fields);
    else if (event.kind == ETW_PROCESS)
        parse_process(&event, &fields, record->version);
    else if (event.kind == ETW_THREAD)
        parse_thread(&event, &fields);
    else if (event.kind == ETW_THREAD_NAME)
        parse_thread_name(&event, &fields);
    else if (event.kind == ETW_IMAGE)
        parse_image(&event, &fields);
    return fields.failed ? (struct etw_event){ETW_MALFORMED} : event;
}

static uint32_t take_code_point(struct cursor *wide) {
    uint32_t high = cursor_u16(wide);
    struct cursor ahead = *wide;
    uint32_t low = cursor_u16(&ahead);
    if (high >> 10 != 0x36 || low >> 10 != 0x37)
        return high;
    *wide = ahead;
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

void etw_append_wide(struct buffer *text, struct cursor wide) {
    for (uint32_t point; (point = take_code_point(&wide));) {
        unsigned more = (point > 0x7f) + (point > 0x7ff) + (point > 0xffff);
        vec_push(text, (uint8_t)(more ? 0xff80U >> more | point >> 6 * more : point));
        while (more--)
            vec_push(text, (uint8_t)(0x80 | (point >> 6 * more & 0x3f)));
    }
}
