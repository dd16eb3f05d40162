#include "sampler/signal/programs.h"

#include "base/intern.h"
#include "base/units.h"

#define SWEEP_INTERVAL (200 * MILLISECOND)
/* How long stacks wait for a listing that the agent should be sending. */
#define LISTING_PATIENCE (100 * MILLISECOND)

struct program {
    int pid;
    int reader_tid; /* the thread through which its mappings are read */
    struct code_map code;
    uint64_t needed_since; /* the first stack since the last listing; 0 if there is none */
    struct map names;      /* by tid, a hash of the name of each thread that the recorder knows */
};

static struct raw_event event_from(const struct record *record, enum raw_kind kind) {
    return (struct raw_event){kind,   record->pid,  record->tid,
                              NO_CPU, record->time, .text = record->name};
}

static void forget(struct programs *programs, int pid) {
    struct program *program = map_get_pointer(&programs->by_pid, (uint64_t)pid);
    if (!program)
        return;
    map_remove(&programs->by_pid, (uint64_t)pid);
    code_map_clear(&program->code);
    map_free(&program->names);
    free(program);
}

static uint64_t hash_of_name(const struct record *record) {
    return hash_bytes(record->name, strlen(record->name)) | 1;
}

static struct program *begin(struct programs *programs, const struct record *record) {
    int pid = (int)record->pid;
    forget(programs, pid);
    struct program *program = xcalloc(1, sizeof *program);
    program->pid = pid;
    map_put_pointer(&programs->by_pid, record->pid, program);
    if (programs->census) {
        census_remove(programs->census, pid);
        census_add(programs->census, pid, 0);
    }
    return program;
}

static void tell_fork(struct programs *programs, const struct record *record) {
    struct raw_event event = event_from(record, RAW_FORK);
    event.parent.pid = event.parent.tid = record->parent_pid;
    raw_emit(programs->sink, &event);
}

static void take_listing(struct programs *programs, struct program *program, char *listing,
                         uint64_t time, bool just_mapped) {
    code_map_take(&program->code, program->pid, listing,
                  program->needed_since ? program->needed_since - 1 : time, just_mapped,
                  programs->sink);
    program->needed_since = 0;
    free(listing);
}

static void take_name(struct programs *programs, struct program *program,
                      const struct record *record) {
    struct raw_event event = event_from(record, RAW_RENAME);
    if (map_get(&program->names, record->tid) != hash_of_name(record))
        raw_emit(programs->sink, &event);
    map_put(&program->names, record->tid, hash_of_name(record));
}

/* Unless it is a new program, a process that is not known has had its first record lost. */
static struct program *program_for(struct programs *programs, const struct record *record) {
    struct program *program = map_get_pointer(&programs->by_pid, record->pid);
    if (record->kind == RECORD_FORK || (record->kind == RECORD_PROGRAM && !program))
        tell_fork(programs, record);
    if (record->kind == RECORD_PROGRAM) {
        struct raw_event event = event_from(record, RAW_EXEC);
        raw_emit(programs->sink, &event);
    }
    bool is_first = record->kind == RECORD_FORK || record->kind == RECORD_PROGRAM;
    return program && !is_first ? program : begin(programs, record);
}

void programs_take(struct programs *programs, const struct record *record, struct cursor bytes) {
    struct program *program = program_for(programs, record);
    if (record->kind == RECORD_PROGRAM || record->kind == RECORD_MAPPINGS)
        take_listing(programs, program, xstrndup((const char *)bytes.next, bytes.left),
                     record->time, record->kind == RECORD_PROGRAM);
    if (record->kind == RECORD_UNLOADED) {
        program->needed_since = 0;
    } else if (record->kind == RECORD_THREAD_END) {
        struct raw_event event = event_from(record, RAW_EXIT);
        raw_emit(programs->sink, &event);
        map_remove(&program->names, record->tid);
        if (program->reader_tid == (int)record->tid)
            program->reader_tid = program->pid;
    } else if (record->kind != RECORD_MAPPINGS && *record->name) {
        take_name(programs, program, record);
    }
}

void programs_need_code(struct programs *programs, const struct raw_event *stack) {
    struct program *program = map_get_pointer(&programs->by_pid, stack->pid);
    if (!program)
        return;
    program->reader_tid = (int)stack->tid;
    if (!program->needed_since || stack->time < program->needed_since)
        program->needed_since = stack->time;
}

/* If code has gone since, what is there now would lend the stacks wrong names. */
static void read_code(struct programs *programs, struct program *program, uint64_t now) {
    char *listing = code_map_read(&program->code, program->pid, program->reader_tid);
    if (listing &&
        programs->area->unmapped_at[program->pid % AREA_PID_SLOTS] < program->needed_since) {
        take_listing(programs, program, listing, now, false);
        return;
    }
    free(listing);
    if (program->needed_since + LISTING_PATIENCE < now)
        program->needed_since = 0;
}

static void tell_end(struct programs *programs, const struct program *program, uint64_t now) {
    map_each (entry, &program->names)
        raw_emit(programs->sink, &(struct raw_event){RAW_EXIT, (uint32_t)program->pid,
                                                     (uint32_t)entry->key, NO_CPU, now});
}

uint64_t programs_catch_up(struct programs *programs, uint64_t now, bool last) {
    bool sweeps = now >= programs->swept_at + SWEEP_INTERVAL;
    uint64_t earliest = now, cpu_time;
    int_vec ended = {0};
    map_each (entry, &programs->by_pid) {
        struct program *program = map_entry_pointer(entry);
        if (last)
            program->code.read_next = 0;
        if (program->needed_since)
            read_code(programs, program, now);
        if (program->needed_since)
            earliest = MIN_OF(earliest, program->needed_since - 2);
        else if (sweeps && !process_read_cpu_time(program->pid, &cpu_time))
            vec_push(&ended, program->pid);
    }
    vec_each (pid, &ended) {
        tell_end(programs, map_get_pointer(&programs->by_pid, (uint64_t)*pid), now);
        forget(programs, *pid);
    }
    vec_free(&ended);
    programs->swept_at = sweeps ? now : programs->swept_at;
    return earliest;
}

void programs_free(struct programs *programs) {
    for (struct map_entry *entry; (entry = map_next(&programs->by_pid, NULL));)
        forget(programs, (int)entry->key);
    map_free(&programs->by_pid);
}
