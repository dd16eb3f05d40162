#include "runtime/jit/jitdump.h"

#include "base/cursor.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/process_view.h"

#include <unistd.h>

#define MAGIC UINT32_C(0x4a695444)
#define V8_PADDING UINT32_C(0xdeadbeef)
#define RECORD_SIZE_LIMIT (256 * MIB)
#define BODY_SIZE_LIMIT (16 * MIB)
#define CALIBRATION_TIME (500 * MICROSECOND)
/* A record is stamped before it is written, and its thread may lose the CPU in between. */
#define WRITE_DELAY (100 * MILLISECOND)

enum { HEADER_SIZE = 40, LOAD_FIELDS_SIZE = 40, FLAG_TICKS = 1, WAITING_LINES_LIMIT = 65536 };

/* The part of the file that is in memory, and the times of this look at it. */
struct reading {
    struct jitdump *dump;
    uint64_t file_size, now;
    struct counter_reading counter;
    uint64_t start;
    size_t size;
    uint8_t bytes[64 * KIB];
};

struct jitdump *jitdump_new(int fd, const char *path, uint64_t born) {
    struct jitdump *dump = xcalloc(1, sizeof *dump);
    dump->fd = fd;
    dump->path = xstrdup(path);
    dump->not_before = born - MIN_OF(born, SECOND);
    return dump;
}

/* Up to `size` bytes at the dump's offset. */
static struct cursor peek(struct reading *reading, size_t size) {
    uint64_t offset = reading->dump->offset;
    size = MIN_OF(size, reading->file_size - offset);
    if (offset + size > reading->start + reading->size) {
        reading->start = offset;
        reading->size =
            file_read_at(reading->dump->fd, offset, reading->bytes, sizeof reading->bytes);
    }
    size_t skip = offset - reading->start;
    return cursor_over(reading->bytes + skip, MIN_OF(size, reading->size - skip));
}

static bool read_header(struct reading *reading) {
    struct jitdump *dump = reading->dump;
    struct cursor header = peek(reading, HEADER_SIZE);
    uint32_t magic = cursor_u32(&header), version = cursor_u32(&header), size = cursor_u32(&header);
    cursor_u32(&header); /* the machine */
    dump->of_v8 = cursor_u32(&header) == V8_PADDING;
    cursor_bytes(&header, 12); /* the pid, and a time by another clock */
    uint64_t flags = cursor_u64(&header);
    if (header.failed)
        return false;
    dump->damaged = magic != MAGIC || !version || size < HEADER_SIZE;
    if (dump->damaged || size > reading->file_size)
        return false;
    dump->offset = size;
    dump->lagging |= dump->of_v8;
    if (flags & FLAG_TICKS)
        dump->counter = counter_read();
    return true;
}

static struct counter_reading read_counter_again(struct counter_reading first) {
    struct counter_reading second = counter_read();
    while (second.time < first.time + CALIBRATION_TIME)
        second = counter_read();
    return second;
}

/* A record whose time cannot be of our clock is dated as a map's line is. */
static struct piece date_record(const struct reading *reading, uint64_t stamp) {
    struct jitdump *dump = reading->dump;
    if (dump->counter.time)
        stamp = counter_to_time(dump->counter, reading->counter, stamp);
    if (!stamp || stamp < dump->not_before || stamp > reading->now + MILLISECOND)
        return (struct piece){.earliest = dump->looked_at, .latest = reading->now};
    dump->lagging |= stamp + WRITE_DELAY < dump->looked_at;
    dump->frontier = MAX_OF(dump->frontier, stamp);
    return (struct piece){.earliest = stamp, .latest = stamp};
}

/* `body` may end before the record does, within a name that is too long. */
static bool take_load(struct jitdump *dump, struct piece piece, struct cursor body, uint32_t size) {
    cursor_bytes(&body, 16); /* pid, tid, and the address again */
    piece.start = piece.loaded_at = cursor_u64(&body);
    piece.size = cursor_u64(&body);
    cursor_u64(&body); /* an index */
    if (body.failed)
        return false;
    char *name = xstrndup((const char *)body.next, body.left);
    uint64_t used = DUMP_PREFIX_SIZE + LOAD_FIELDS_SIZE + strlen(name) + 1;
    if (used <= size && piece.size <= size - used)
        piece.code_at = dump->offset + (strlen(name) < body.left ? used : size - piece.size);
    piece.lines_at = map_get(&dump->lines, piece.start);
    piece.unwind_at = dump->unwind_at;
    map_remove(&dump->lines, piece.start);
    dump->unwind_at = 0;
    bool usable = !piece.size || (*name && timeline_add(&dump->timeline, &piece, name));
    free(name);
    return usable;
}

static bool take_move(struct jitdump *dump, struct piece times, struct cursor body) {
    cursor_bytes(&body, 16); /* pid, tid, and the new address again */
    uint64_t from = cursor_u64(&body), to = cursor_u64(&body);
    const struct piece *old = timeline_newest(&dump->timeline, from);
    if (body.failed || !old || old->start != from)
        return false;
    struct piece moved = {to,           old->size,     times.earliest, times.latest,
                          old->code_at, old->lines_at, old->unwind_at, old->loaded_at};
    return timeline_add(&dump->timeline, &moved, old->name);
}

static bool take_lines(struct jitdump *dump, struct cursor body) {
    if (dump->lines.count > WAITING_LINES_LIMIT)
        map_free(&dump->lines);
    map_put(&dump->lines, cursor_u64(&body), dump->offset);
    return !body.failed;
}

/* False if no whole record is left. */
static bool read_record(struct reading *reading) {
    struct jitdump *dump = reading->dump;
    struct cursor record = peek(reading, DUMP_PREFIX_SIZE + LOAD_FIELDS_SIZE + PIECE_NAME_LIMIT);
    uint32_t type = cursor_u32(&record), size = cursor_u32(&record);
    uint64_t stamp = cursor_u64(&record);
    dump->damaged = !record.failed && (size < DUMP_PREFIX_SIZE || size > RECORD_SIZE_LIMIT);
    if (record.failed || dump->damaged || size > reading->file_size - dump->offset)
        return false;
    struct cursor body = cursor_take(&record, MIN_OF(size - DUMP_PREFIX_SIZE, record.left));
    if (type == DUMP_LOAD)
        dump->bad_records += !take_load(dump, date_record(reading, stamp), body, size);
    else if (type == DUMP_MOVE)
        dump->bad_records += !take_move(dump, date_record(reading, stamp), body);
    else if (type == DUMP_LINES)
        dump->bad_records += !take_lines(dump, body);
    else if (type == DUMP_UNWIND)
        dump->unwind_at = dump->offset;
    dump->offset += size;
    return true;
}

static void read_records(struct jitdump *dump, uint64_t file_size) {
    struct reading *reading = xmalloc(sizeof *reading);
    reading->dump = dump;
    reading->file_size = file_size;
    reading->now = clock_monotonic();
    reading->start = reading->size = 0;
    bool more = dump->offset || read_header(reading);
    if (dump->counter.time)
        reading->counter = read_counter_again(dump->counter);
    while (more)
        more = read_record(reading);
    free(reading);
}

void jitdump_poll(struct jitdump *dump) {
    uint64_t before = clock_monotonic();
    struct file_facts facts = file_facts_of(dump->fd);
    if (!facts.is_known || facts.size < dump->offset)
        return;
    if (facts.size > dump->offset + dump->unread && !dump->damaged)
        read_records(dump, facts.size);
    else
        dump->lagging |= dump->unread && !dump->damaged;
    dump->unread = facts.size - dump->offset;
    dump->looked_at = before;
}

bool jitdump_read_record(const struct jitdump *dump, uint64_t offset, struct buffer *body) {
    uint8_t bytes[DUMP_PREFIX_SIZE];
    struct cursor prefix = cursor_over(bytes, file_read_at(dump->fd, offset, bytes, sizeof bytes));
    cursor_u32(&prefix);
    uint32_t size = cursor_u32(&prefix) - DUMP_PREFIX_SIZE;
    if (!offset || prefix.failed || size > BODY_SIZE_LIMIT)
        return false;
    vec_resize(body, size);
    return file_read_at(dump->fd, offset + DUMP_PREFIX_SIZE, body->items, size) == size;
}

void jitdump_free(struct jitdump *dump) {
    if (!dump)
        return;
    close(dump->fd);
    timeline_free(&dump->timeline);
    map_free(&dump->lines);
    free(dump->path);
    free(dump);
}
