#include "runtime/jit/perf_map.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"
#include "runtime/jit/script_name.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#define LINE_LIMIT (64 * KIB)
#define BAD_BYTES_LIMIT (64 * MIB)
#define BLANKS " \t"

/* What one look at the file found. */
struct batch {
    struct piece times; /* and whether its lines are in doubt */
    uint64_t version;   /* of the timeline before it */
    struct piece *last;
};

void perf_map_init(struct perf_map *map, const struct process_view *view,
                   uint64_t recording_start) {
    *map = (struct perf_map){.fd = -1, .recording_start = recording_start};
    snprintf(map->path, sizeof map->path, "/tmp/perf-%d.map", view->inner_pid);
}

static bool parse_number(char **text, uint64_t *number) {
    *text += strspn(*text, BLANKS);
    if (!isxdigit((unsigned char)**text))
        return false;
    errno = 0;
    *number = strtoull(*text, text, 16);
    return !errno && **text && strchr(BLANKS, **text);
}

/* START SIZE NAME. Gives the name, or NULL. */
static const char *parse_line(struct buffer *line, struct piece *piece) {
    char *text = buffer_text(line), *end = text + line->count;
    if (strlen(text) != line->count)
        return NULL;
    while (end > text && strchr(BLANKS, end[-1]))
        *--end = '\0';
    text += utf8_mark_length(text, strlen(text));
    return parse_number(&text, &piece->start) && parse_number(&text, &piece->size)
               ? text + strspn(text, BLANKS)
               : NULL;
}

static bool is_blank(struct buffer *line) {
    return strspn(buffer_text(line), BLANKS) == line->count;
}

/* Two lines for one address that came together: only for runtimes that are known to write a line
 * when they make its code does their order say which of them ran. */
static bool has_rival(const struct perf_map *map, const struct batch *batch, uint64_t address,
                      const char *name) {
    const struct piece *rival = timeline_newest(&map->timeline, address);
    return rival && rival->serial > batch->version && !text_equal(rival->name, name) &&
           script_name_dialect(name) == DIALECT_OTHER;
}

static bool add_line(struct perf_map *map, struct batch *batch) {
    struct piece piece = batch->times;
    const char *name = parse_line(&map->line, &piece);
    if (!name || !piece.size)
        return name;
    const struct piece *known = timeline_newest(&map->timeline, piece.start);
    if (known && known->start == piece.start && known->size == piece.size &&
        text_equal(known->name, name) && (piece.doubtful || !known->doubtful))
        return true;
    piece.doubtful |= has_rival(map, batch, piece.start, name) ||
                      has_rival(map, batch, piece.start + piece.size - 1, name);
    batch->last = timeline_add(&map->timeline, &piece, name);
    return batch->last;
}

static void end_line(struct perf_map *map, struct batch *batch) {
    batch->last = NULL;
    if (map->skipping || !(is_blank(&map->line) || add_line(map, batch))) {
        map->bad_lines++;
        map->bad_bytes += map->line.count;
    }
    map->line.count = 0;
    map->skipping = false;
}

static void take_bytes(struct perf_map *map, struct batch *batch, const char *bytes, size_t size) {
    for (size_t at = 0, length; at < size; at += length + 1) {
        /* Node 18 empties the map for each worker, which leaves a hole before the next line. */
        for (; at < size && !bytes[at] && !map->line.count; at++)
            map->bad_bytes++;
        for (length = 0; at + length < size; length++)
            if (bytes[at + length] == '\n' || bytes[at + length] == '\r')
                break;
        map->skipping |= map->line.count + length > LINE_LIMIT;
        if (map->skipping)
            map->bad_bytes += length;
        else
            buffer_append(&map->line, bytes + at, length);
        if (at + length < size && (map->line.count || map->skipping))
            end_line(map, batch);
    }
}

static void read_new_bytes(struct perf_map *map, struct batch *batch) {
    char bytes[32 * KIB];
    while (map->offset < map->facts.size && map->bad_bytes < BAD_BYTES_LIMIT) {
        size_t size = file_read_at(map->fd, map->offset, bytes,
                                   MIN_OF(sizeof bytes, map->facts.size - map->offset));
        if (!size)
            break;
        take_bytes(map, batch, bytes, size);
        map->offset += size;
    }
}

static void remember_tail(struct perf_map *map) {
    size_t size = MIN_OF(sizeof map->tail, map->offset);
    map->tail_size = file_read_at(map->fd, map->offset - size, map->tail, size);
}

static void start_over(struct perf_map *map) {
    map->offset = map->tail_size = map->line.count = 0;
    map->skipping = false;
}

static bool was_rewritten(const struct perf_map *map) {
    uint8_t tail[MAP_TAIL_SIZE];
    return map->facts.size < map->offset ||
           file_read_at(map->fd, map->offset - map->tail_size, tail, map->tail_size) !=
               map->tail_size ||
           memcmp(tail, map->tail, map->tail_size) != 0;
}

static uint64_t to_monotonic(uint64_t wall) {
    uint64_t offset = clock_wall() - clock_monotonic();
    return wall - MIN_OF(wall, offset);
}

static void refuse(struct perf_map *map, char *reason) {
    free(map->refusal);
    map->refusal = reason;
}

/* Whether lines that were there at the first look may not be true of the process as it is now: an
 * earlier process may have written them, or they may be a list that was made once. */
static bool is_first_content_doubtful(const struct perf_map *map, const struct process_view *view) {
    bool inherited = map->born && process_view_is_younger(view, map->born);
    bool before_attach = to_monotonic(map->born) < map->recording_start && !map->looked_at;
    if (!inherited && !before_attach)
        return false;
    enum file_hold hold = process_view_hold(view, &map->facts);
    return hold == HOLD_NONE || (inherited && hold == HOLD_APPENDING);
}

/* Whether it is a file that was not open before. */
static bool open_file(struct perf_map *map, struct process_view *view) {
    struct error error;
    int fd = process_view_open_file(view, map->path, &error);
    if (fd < 0) {
        if (error.errnum != ENOENT)
            refuse(map, xstrdup(error.message));
        return false;
    }
    struct file_facts facts = file_facts_of(fd);
    if (!facts.is_known || (map->fd >= 0 && facts.inode == map->facts.inode)) {
        close(fd);
        return false;
    }
    if (map->fd >= 0)
        close(map->fd);
    map->fd = fd;
    map->facts = facts;
    map->born = file_birth_time(fd);
    start_over(map);
    refuse(map, NULL);
    if (process_view_is_younger(view, facts.written)) {
        refuse(map, xasprintf("%s is not trusted: it is older than the process", map->path));
        map->offset = facts.size;
        remember_tail(map);
    }
    return true;
}

/* The file's own stamp says when its last line came. */
static void read_batch(struct perf_map *map, struct batch batch, uint64_t now) {
    uint64_t modified = to_monotonic(map->facts.written), lag = file_clock_lag();
    bool stamp_fits = modified + lag >= batch.times.earliest && modified <= now;
    batch.times.latest = stamp_fits ? MIN_OF(modified + lag, now) : now;
    if (map->lagging) {
        batch.times.earliest = map->grew_at;
        batch.times.doubtful = true;
    }
    read_new_bytes(map, &batch);
    if (batch.last && stamp_fits && !map->lagging && !map->line.count &&
        batch.last->serial == batch.version + 1)
        batch.last->earliest = MAX_OF(batch.last->earliest, modified);
    map->line_times = batch.times;
    map->grew_at = batch.times.latest;
    remember_tail(map);
    refuse(map, NULL);
}

static bool update_facts(struct perf_map *map) {
    struct file_facts facts = file_facts_of(map->fd);
    if (facts.is_known)
        map->facts = facts;
    return facts.is_known;
}

void perf_map_poll(struct perf_map *map, struct process_view *view, bool reopen) {
    uint64_t before = clock_monotonic(), modified = map->facts.written;
    struct batch batch = {{.earliest = map->looked_at}, map->timeline.version};
    if ((map->fd < 0 || reopen) && open_file(map, view)) {
        batch.times.doubtful = !map->offset && is_first_content_doubtful(map, view);
        if (to_monotonic(map->born) <= before)
            batch.times.earliest = MAX_OF(map->looked_at, to_monotonic(map->born));
    } else if (map->fd >= 0 && update_facts(map) && map->facts.written != modified &&
               was_rewritten(map)) {
        start_over(map);
    }
    if (map->fd >= 0 && map->facts.size > map->offset)
        read_batch(map, batch, clock_monotonic());
    map->looked_at = before;
}

/* It may lack only its newline, or half of its name. */
void perf_map_conclude(struct perf_map *map) {
    map->last_line_cut = map->skipping || !is_blank(&map->line);
    struct buffer line = {0};
    buffer_append(&line, buffer_text(&map->line), map->line.count);
    struct piece piece = map->line_times;
    const char *name = parse_line(&line, &piece);
    piece.doubtful = true;
    if (name && !map->skipping && !timeline_newest(&map->timeline, piece.start))
        timeline_add(&map->timeline, &piece, name);
    vec_free(&line);
}

void perf_map_free(struct perf_map *map) {
    if (map->fd >= 0)
        close(map->fd);
    timeline_free(&map->timeline);
    vec_free(&map->line);
    free(map->refusal);
}
