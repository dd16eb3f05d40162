#include "import/perf/replay.h"

#include "base/text.h"

#include <inttypes.h>

#define FORK_IS_MADE_UP (1 << 13)
#define DROPPED_BY_FILTER (1 << 15)
/* perf dates the sums of its --off-cpu from here on, to have them sorted last. */
#define MADE_UP_TIMES (UINT64_MAX << 32)
#define FIELDS_BEFORE_COUNTERS                                                      \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
     PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |  \
     PERF_SAMPLE_PERIOD)

/* What the recorder keeps for each; and the most mappings that Linux lets a process have. */
enum { TASK_COST = 512, MAPPING_COST = 40, MAPPING_LIMIT = 65530 };

static void emit_kernel_map(struct replay *replay, uint64_t start, uint64_t size,
                            const char *name) {
    struct raw_map map = {start, size, .path = name, .in_kernel = true, .foreign = true};
    raw_emit(replay->sink, &(struct raw_event){RAW_MAP, .time = replay->latest, .map = map});
}

/* Code that perf did not list, such as a BPF program's, has made room for other code since. */
void replay_begin(struct replay *replay) {
    vec_resize(&replay->losses, replay->header->events.count);
    if (replay->kernel->kallsyms)
        emit_kernel_map(replay, 0, UINT64_MAX, "[kernel.unlisted]");
}

static void emit_sample(struct replay *replay, size_t index, struct raw_event *event) {
    event->sample.event = replay->events->numbers.items[index];
    if (event->sample.event != NOT_SAMPLED)
        raw_emit(replay->sink, event);
}

static void emit_counter(struct replay *replay, const struct perf_event_attr *attr, uint64_t id,
                         uint64_t value, struct raw_event *event) {
    uint64_t number = map_get(&replay->header->event_by_id, id);
    /* An inherited counter counts each thread apart. */
    uint64_t key = id ^ (attr->inherit ? (uint64_t)event->tid << 40 : 0);
    uint64_t previous = map_get(&replay->counter_values, key);
    if (!number || value <= previous)
        return;
    map_put(&replay->counter_values, key, value);
    event->sample.weight = value - previous;
    event->sample.exact = false;
    emit_sample(replay, number - 1, event);
}

/* With :S, the leader's sample stands for what each member of the group counted since the last. */
static void emit_counters(struct replay *replay, const struct perf_event_attr *attr,
                          struct cursor body, struct raw_event *event) {
    uint64_t format = attr->read_format;
    size_t times_size = 8 * (size_t)__builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                                   PERF_FORMAT_TOTAL_TIME_RUNNING));
    bool is_group = format & PERF_FORMAT_GROUP;
    cursor_bytes(&body,
                 8 * (size_t)__builtin_popcountll(attr->sample_type & FIELDS_BEFORE_COUNTERS));
    uint64_t count = is_group ? cursor_u64(&body) : 1;
    cursor_bytes(&body, is_group ? times_size : 0);
    for (; count && body.left; count--) {
        uint64_t value = cursor_u64(&body);
        cursor_bytes(&body, is_group ? 0 : times_size);
        emit_counter(replay, attr, cursor_u64(&body), value, event);
        cursor_bytes(&body, format & READ_FORMAT_LOST ? 8 : 0);
    }
}

static void take_sample(struct replay *replay, size_t index, const struct perf_record *record,
                        struct raw_event *event) {
    const struct perf_event_attr *attr = &replay->header->events.items[index].attr;
    struct raw_sample *sample = &event->sample;
    uint64_t pc = sample->registers.pc;
    /* A guest's addresses mean nothing among the host's. */
    if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_HYPERVISOR)
        *sample = (struct raw_sample){.mode = sample->mode, .weight = sample->weight};
    if (sample->registers.arch && !machine_for(sample->registers.arch)) {
        if (!sample->user_chain.count)
            sample->user_chain = (struct address_chain){&pc, 1};
        sample->registers.arch = ARCH_UNKNOWN;
    }
    replay->saw_kernel_code |= sample->kernel_chain.count > 0;
    if (attr->sample_type & PERF_SAMPLE_READ && attr->read_format & PERF_FORMAT_ID)
        emit_counters(replay, attr, record->body, event);
    else
        emit_sample(replay, index, event);
    *sample = (struct raw_sample){0};
}

static void take_tally(struct replay *replay, size_t index, const struct raw_event *event) {
    uint32_t number = replay->events->numbers.items[index];
    if (event->tally.kind == TALLY_LOST)
        replay->losses.items[index].told += event->tally.amount;
    else if (number != NOT_SAMPLED)
        raw_emit_tally(replay->sink, number, event->tally.kind, event->tally.amount);
}

static void take_map(struct replay *replay, const struct perf_record *record,
                     struct raw_event *event) {
    if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_HYPERVISOR)
        return;
    const char *name = path_basename(event->map.path);
    replay->saw_jitdump |= text_starts_with(name, "jit-") && text_ends_with(name, ".dump");
    if (event->map.in_kernel)
        local_kernel_identify(replay->kernel, &event->map);
    else
        local_code_identify_file(replay->header, record, replay->dates, event);
    event->map.size = MIN_OF(event->map.size, UINT64_MAX - event->map.start);
    raw_emit(replay->sink, event);
}

static void take_undecoded(struct replay *replay, size_t index, const struct perf_record *record) {
    struct cursor body = record->body;
    if (record->type == PERF_RECORD_SAMPLE) {
        replay->malformed++;
    } else if (record->type == RECORD_LOST_SAMPLES && !(record->misc & DROPPED_BY_FILTER)) {
        replay->losses.items[index].counted += cursor_u64(&body);
    } else if (record->type == RECORD_KERNEL_SYMBOL) {
        uint64_t start = cursor_u64(&body), size = (uint32_t)cursor_u64(&body);
        const char *name = cursor_string(&body);
        if (*name && start + size > start)
            emit_kernel_map(replay, start, size, name);
    }
}

/* perf makes up forks for processes that were running; their mappings are not their parents'. */
static bool is_made_up_fork(const struct perf_record *record, const struct raw_event *event) {
    return event->kind == RAW_FORK && event->pid != event->parent.pid &&
           (record->misc & FORK_IS_MADE_UP || !event->time);
}

/* A fork copies all of its parent's mappings, so their numbers multiply. */
static void charge(struct replay *replay, const struct raw_event *event) {
    struct map *counts = &replay->mapping_counts;
    uint64_t copied = 0;
    if (event->kind == RAW_MAP) {
        map_put(counts, event->pid, MIN_OF(map_get(counts, event->pid) + 1, MAPPING_LIMIT));
    } else if (event->kind == RAW_FORK && event->pid != event->parent.pid) {
        copied = map_get(counts, event->parent.pid);
        map_put(counts, event->pid, MAX_OF(copied, 1U));
    } else if (event->kind == RAW_EXEC) {
        map_remove(counts, event->pid);
    } else if (event->kind != RAW_FORK) {
        return;
    }
    allowance_take(replay->allowance, TASK_COST + copied * MAPPING_COST);
}

void replay_record(struct replay *replay, const struct perf_record *record) {
    size_t index = perf_header_event_of(replay->header, record);
    const struct perf_event_attr *attr = &replay->header->events.items[index].attr;
    struct raw_event event;
    if (!perf_record_decode(attr, perf_header_arch(replay->header), record, &event)) {
        take_undecoded(replay, index, record);
        return;
    }
    if (event.time >= MADE_UP_TIMES || (event.kind != RAW_SAMPLE && !attr->sample_id_all))
        event.time = replay->latest;
    replay->latest = MAX_OF(replay->latest, event.time);
    event.was_running = !event.time && event.kind == RAW_MAP;
    charge(replay, &event);
    if (event.kind == RAW_SAMPLE)
        take_sample(replay, index, record, &event);
    else if (event.kind == RAW_TALLY)
        take_tally(replay, index, &event);
    else if (event.kind == RAW_MAP)
        take_map(replay, record, &event);
    else if (event.kind != RAW_SWITCH && !is_made_up_fork(record, &event))
        raw_emit(replay->sink, &event);
}

/* A loss that the kernel tells of is of the whole buffer, so each event's own count is better. */
static void emit_losses(struct replay *replay) {
    bool is_counted = false;
    for (size_t i = 0; i < replay->losses.count; i++)
        is_counted |= replay->losses.items[i].counted &&
                      replay->header->events.items[i].attr.read_format & READ_FORMAT_LOST;
    for (size_t i = 0; i < replay->losses.count; i++) {
        struct event_loss loss = replay->losses.items[i];
        uint32_t number = replay->events->numbers.items[i];
        bool is_sampled = number != NOT_SAMPLED;
        raw_emit_tally(replay->sink, is_sampled ? number : 0,
                       is_sampled ? TALLY_LOST : TALLY_LOST_RECORDS, loss.counted);
        raw_emit_tally(replay->sink, is_sampled ? number : 0, TALLY_LOST,
                       is_counted ? 0 : loss.told);
    }
}

void replay_end(struct replay *replay) {
    char note[256];
    emit_losses(replay);
    if (replay->malformed) {
        snprintf(note, sizeof note, "%" PRIu64 " of perf's samples are malformed and left out",
                 replay->malformed);
        raw_emit_note(replay->sink, note);
    }
    if (replay->saw_kernel_code && !replay->kernel->kallsyms) {
        snprintf(note, sizeof note, "%s: its code is shown as addresses", replay->kernel->problem);
        raw_emit_note(replay->sink, note);
    }
    if (replay->saw_jitdump)
        raw_emit_note(replay->sink, "a runtime's jitdump is not read: name its code with 'perf "
                                    "inject --jit', or use 'perch record'");
    vec_free(&replay->losses);
    map_free(&replay->counter_values);
    map_free(&replay->mapping_counts);
}
