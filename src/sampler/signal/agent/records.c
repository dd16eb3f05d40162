/* Writing into the area. */
#include "sampler/signal/agent/agent.h"

#include <errno.h>
#include <fcntl.h>

enum { FIRST_MAPPINGS_ROOM = 6000, LOSSES_BETWEEN_LIFE_CHECKS = 256, LINE_ROOM = 512 };

/* The bits at which `count` free blocks begin. */
static uint64_t free_runs(uint64_t claimed, size_t count) {
    uint64_t starts = ~claimed;
    for (size_t length = 1, step; length < count; length += step) {
        step = MIN_OF(length, count - length);
        starts &= starts >> step;
    }
    return starts;
}

static struct record *claim(size_t blocks, size_t group_count) {
    for (size_t group = 0; group < group_count; group++) {
        _Atomic uint64_t *word = &agent.area->groups[group].claimed;
        for (uint64_t claimed = *word, starts; (starts = free_runs(claimed, blocks));) {
            size_t first = (size_t)__builtin_ctzll(starts);
            if (atomic_compare_exchange_weak(word, &claimed, claimed | area_run(first, blocks)))
                return area_record(agent.area, group * AREA_GROUP_BLOCKS + first);
        }
    }
    return NULL;
}

static void count_loss(enum record_kind kind) {
    struct area *area = agent.area;
    uint64_t before = kind == RECORD_SAMPLE ? area->lost_samples++ : area->lost_records++;
    if (before % LOSSES_BETWEEN_LIFE_CHECKS == 0 &&
        raw_call(SYS_kill, area->recorder_pid, 0) == -ESRCH)
        area->state = AREA_FINISHED;
}

struct record *record_begin(enum record_kind kind, int tid, size_t size) {
    size_t blocks = (sizeof(struct record) + size + AREA_BLOCK_SIZE - 1) / AREA_BLOCK_SIZE;
    size_t groups = agent.area->group_count;
    /* Samples leave room for the records without which others would be misnamed. */
    struct record *record = claim(blocks, kind == RECORD_SAMPLE ? groups - groups / 4 : groups);
    if (!record) {
        count_loss(kind);
        return NULL;
    }
    record->kind = kind;
    record->blocks = (uint32_t)blocks;
    record->pid = (uint32_t)agent.pid;
    record->tid = (uint32_t)tid;
    record->size = 0;
    record->time = read_clock(CLOCK_MONOTONIC);
    record->name[0] = '\0';
    return record;
}

static size_t block_of(const struct record *record) {
    return (size_t)((const char *)record - (char *)area_record(agent.area, 0)) / AREA_BLOCK_SIZE;
}

void record_commit(struct record *record) {
    size_t block = block_of(record);
    agent.area->groups[block / AREA_GROUP_BLOCKS].ready |= area_run(block, 1);
}

static void record_abandon(const struct record *record) {
    size_t block = block_of(record);
    agent.area->groups[block / AREA_GROUP_BLOCKS].claimed &= ~area_run(block, record->blocks);
}

static struct record *begin_here(enum record_kind kind, size_t size) {
    struct record *record =
        agent_is_active() ? record_begin(kind, (int)raw_call(SYS_gettid), size) : NULL;
    if (record)
        raw_call(SYS_prctl, PR_GET_NAME, record->name);
    return record;
}

void tell(enum record_kind kind, int parent_pid) {
    struct record *record = begin_here(kind, 0);
    if (!record)
        return;
    record->parent_pid = (uint32_t)parent_pid;
    record_commit(record);
}

void tell_gap(unsigned gap, const char *program) {
    static _Atomic uint32_t told;
    if (!program && atomic_fetch_or(&told, 1U << gap) >> gap & 1)
        return;
    struct record *record = begin_here(RECORD_GAP, 0);
    if (!record)
        return;
    record->gap = gap;
    for (size_t length = 0; program && *program; program++) {
        if (*program == '/')
            length = 0;
        else if (length < AREA_NAME_SIZE - 1)
            record->name[length++] = *program;
        record->name[length] = '\0';
    }
    record_commit(record);
}

/* "START-END rwxp ..." */
static bool is_executable(const char *line, const char *end) {
    while (line < end && *line != ' ')
        line++;
    return end - line > 3 && line[3] == 'x';
}

/* Drops the lines of data between `*kept` and `end`, and gives the new end. */
static char *keep_code_lines(char **kept, const char *end) {
    char *line = *kept, *to = *kept;
    for (const char *from = *kept; from < end; from++) {
        *to++ = *from;
        if (*from == '\n')
            line = to = is_executable(line, to) ? to : line;
    }
    *kept = line;
    return to;
}

/* False if the room is too small. */
static bool read_mappings(struct record *record, size_t room) {
    char *start = (char *)(record + 1), *kept = start, *end = start;
    long fd = raw_call(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC), size;
    while (start + room - end > LINE_ROOM &&
           (size = raw_call(SYS_read, fd, end, start + room - end)) > 0)
        end = keep_code_lines(&kept, end + size);
    raw_call(SYS_close, fd);
    record->size = (uint32_t)(kept - start);
    return start + room - end > LINE_ROOM;
}

static _Atomic uint64_t samples_at_mappings;

void tell_mappings(enum record_kind kind) {
    const size_t most = AREA_GROUP_SIZE - sizeof(struct record);
    samples_at_mappings = agent.samples;
    struct record *record;
    for (size_t room = FIRST_MAPPINGS_ROOM; (record = begin_here(kind, room));
         room = MIN_OF(room * 8, most)) {
        if (read_mappings(record, room) || room == most) {
            record->parent_pid = (uint32_t)raw_call(SYS_getppid);
            record_commit(record);
            return;
        }
        record_abandon(record);
    }
}

static void mark_unmapping(void) {
    agent.area->unmapped_at[agent.pid % AREA_PID_SLOTS] = read_clock(CLOCK_MONOTONIC);
}

void tell_last_mappings(void) {
    if (!agent_is_active() || !agent_is_at_home())
        return;
    if (agent.samples != samples_at_mappings)
        tell_mappings(RECORD_MAPPINGS);
    mark_unmapping();
}

/* perch reads new mappings from /proc, and needs help only with those that go. dlopen could not be
 * wrapped anyway, as where it searches depends on who calls it. */
EXPORTED int dlclose(void *handle) {
    if (!agent_is_active() || !agent_is_at_home())
        return originals()->dlclose(handle);
    tell_mappings(RECORD_MAPPINGS);
    mark_unmapping();
    int result = originals()->dlclose(handle);
    if (agent_is_active()) {
        tell(RECORD_UNLOADED, 0);
        mark_unmapping();
    }
    return result;
}
