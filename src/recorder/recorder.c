#include "recorder/recorder.h"

#include "base/intern.h"
#include "base/units.h"
#include "os/clock.h"
#include "recorder/waits.h"

#define FLUSH_INTERVAL (500 * MILLISECOND)
#define NOTE_LIFETIME (3600 * SECOND)

enum { NOTE_LIMIT = 50 };

struct recorder {
    struct raw_sink sink;
    struct runtime_host host;
    struct recorder_options options;
    bool wall;
    uint64_t wall_offset; /* from monotonic time to the time since 1970; 0 if unknown */
    uint64_t flushed_at;
    struct intern_table notes;
    uint32_t first_notes; /* those of the first segment, which mostly hold for the whole run */
    uint64_t notes_since;
    struct catalog catalog;
    struct line_namer *lines;
    struct modules *modules;
    struct tasks tasks;
    struct stacks stacks;
    struct waits waits;
};

static struct recorder *recorder_of(struct runtime_host *host) {
    return CONTAINER_OF(host, struct recorder, host);
}

static void note(struct runtime_host *host, const char *text) {
    struct recorder *recorder = recorder_of(host);
    uint32_t known = intern_count(&recorder->notes);
    if (known > NOTE_LIMIT || intern_find(&recorder->notes, text, strlen(text)))
        return;
    if (known == NOTE_LIMIT)
        text = "there were more notes than these";
    intern_text(&recorder->notes, text);
    writer_set_property(recorder->catalog.writer, PROPERTY_NOTE, text);
    if (recorder->options.on_note)
        recorder->options.on_note(recorder->options.note_context, text);
}

static void rename_frame(struct runtime_host *host, struct code *code, uint64_t offset) {
    const struct profile_location *locations = NULL;
    size_t count = code->name(code, offset, &locations);
    catalog_name(&recorder_of(host)->catalog, code, offset, locations, count);
}

static void keep_code(struct runtime_host *host, struct code *code) {
    catalog_keep_code(&recorder_of(host)->catalog, code);
}

static void take_sample(struct recorder *recorder, const struct raw_event *event) {
    const struct raw_sample *raw = &event->sample;
    struct thread *thread = tasks_thread(&recorder->tasks, event);
    struct profile_sample sample = {
        .event = raw->event,
        .thread = thread_id(thread, &recorder->catalog),
        .stack = stacks_resolve(&recorder->stacks, thread, event),
        .state = raw->state,
        .mode = raw->mode,
        .cpu = event->cpu,
        .time = event->time,
        .weight = raw->weight,
        .observations = 1,
        .exact = raw->exact,
        .payload = raw->payload,
        .payload_size = raw->payload_size,
    };
    writer_add_sample(recorder->catalog.writer, &sample);
    runtimes_sampled(thread->process->runtimes);
    if (recorder->wall)
        waits_saw_running(&recorder->waits, thread, &sample);
}

static void take_task_change(struct recorder *recorder, const struct raw_event *event) {
    if (recorder->wall && event->kind == RAW_EXIT)
        waits_end_thread(&recorder->waits, tasks_thread(&recorder->tasks, event), event->time);
    if (event->kind == RAW_MAP && event->map.in_kernel)
        stacks_map_kernel(&recorder->stacks, &event->map);
    else
        tasks_update(&recorder->tasks, event);
}

static void take_wall_event(struct recorder *recorder, const struct raw_event *event) {
    if (event->tid == UINT32_MAX)
        return; /* a thread that has been reaped leaves the CPU for the last time without an id */
    if (event->kind == RAW_SWITCH)
        waits_switch(&recorder->waits, event);
    else if (event->kind == RAW_WAKEUP)
        waits_wakeup(&recorder->waits, event);
    else if (event->kind == RAW_WAIT_STACK)
        waits_stack(&recorder->waits, event);
    else
        waits_charge(&recorder->waits, event->time, WAITS_END);
}

/* The total is of the whole run: in a last piece, all earlier ones would count as unseen. */
static void take_tally(struct recorder *recorder, const struct raw_event *event) {
    if (event->tally.kind != TALLY_TOTAL || recorder->catalog.segment == 1)
        writer_add_tally(recorder->catalog.writer, event->tally.event, event->tally.kind,
                         event->tally.amount);
}

static void take(struct raw_sink *sink, const struct raw_event *event) {
    struct recorder *recorder = CONTAINER_OF(sink, struct recorder, sink);
    switch (event->kind) {
    case RAW_SAMPLE:
        take_sample(recorder, event);
        break;
    case RAW_SWITCH:
    case RAW_WAKEUP:
    case RAW_WAIT_STACK:
    case RAW_PAUSE:
        if (recorder->wall)
            take_wall_event(recorder, event);
        break;
    case RAW_TALLY:
        take_tally(recorder, event);
        break;
    case RAW_NOTE:
        note(&recorder->host, event->text);
        break;
    default:
        take_task_change(recorder, event);
    }
}

static void begin_recording(struct recorder *recorder, FILE *file, uint64_t start) {
    const struct recorder_options *options = &recorder->options;
    writer_free(recorder->catalog.writer);
    struct writer *writer =
        writer_new(file, start, recorder->wall_offset ? start + recorder->wall_offset : 0);
    if (options->rotates)
        writer_prefer_speed(writer);
    recorder->catalog = (struct catalog){writer, recorder->catalog.segment + 1};
    recorder->flushed_at = start;
    for (size_t i = 0; i < options->property_count; i++)
        writer_set_property(writer, options->properties[i].key, options->properties[i].value);
    for (size_t i = 0; i < options->event_count; i++)
        writer_add_event(writer, &options->events[i]);
    vec_each (text, &recorder->notes.keys)
        writer_set_property(writer, PROPERTY_NOTE, text->bytes);
}

struct recorder *recorder_new(const struct recorder_options *options, FILE *file, uint64_t start,
                              uint64_t start_wall) {
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->sink = (struct raw_sink){take};
    recorder->host =
        (struct runtime_host){options->live, rename_frame, keep_code, note, options->hints};
    recorder->options = *options;
    recorder->wall = options->event_count && options->events[0].flags & EVENT_WALL;
    recorder->wall_offset = start_wall ? start_wall - start : 0;
    recorder->lines = options->lines ? line_namer_new() : NULL;
    recorder->modules = modules_new(&recorder->host, options->kallsyms, recorder->lines);
    if (options->rotates)
        modules_remember_names(recorder->modules);
    tasks_init(&recorder->tasks, &recorder->host, recorder->modules, start);
    recorder->tasks.describes_cgroups = options->cgroups;
    recorder->stacks = (struct stacks){&recorder->catalog, recorder->modules};
    recorder->waits = (struct waits){&recorder->tasks, &recorder->stacks, options->wait_interval,
                                     options->rotates};
    begin_recording(recorder, file, start);
    return recorder;
}

void recorder_free(struct recorder *recorder) {
    if (!recorder)
        return;
    line_namer_free(recorder->lines);
    stacks_free(&recorder->stacks);
    tasks_free(&recorder->tasks);
    modules_free(recorder->modules);
    writer_free(recorder->catalog.writer);
    intern_table_free(&recorder->notes);
    free(recorder);
}

bool recorder_reads_live_runtime(const struct recorder *recorder) {
    return recorder->host.readers;
}

struct raw_sink *recorder_sink(struct recorder *recorder) {
    return &recorder->sink;
}

static void take_answer(void *context, const struct line_answer *answer) {
    struct recorder *recorder = context;
    if (answer->code)
        catalog_name(&recorder->catalog, answer->code, answer->offset, answer->locations,
                     answer->count);
    else
        note(&recorder->host, answer->warning);
}

/* Whether the naming thread is idle. */
static bool collect_lines(struct recorder *recorder, bool wait) {
    return !recorder->lines || line_namer_collect(recorder->lines, wait, take_answer, recorder);
}

/* Brings the writer up to date, and lets go of what has ended. */
static void settle(struct recorder *recorder, uint64_t time, enum wait_cut cut) {
    bool last = cut != WAITS_LONG;
    if (recorder->wall)
        waits_charge(&recorder->waits, time, cut);
    tasks_settle(&recorder->tasks, last);
    tasks_sweep(&recorder->tasks, time);
    if (last)
        writer_flush(recorder->catalog.writer, time, NULL); /* lines may be long in coming */
    if (collect_lines(recorder, last) &&
        (cut == WAITS_ALL || modules_sweep_is_due(recorder->modules))) {
        tasks_mark_modules(&recorder->tasks);
        modules_sweep(recorder->modules, time);
    }
}

bool recorder_flush(struct recorder *recorder, uint64_t time, struct error *error) {
    settle(recorder, time, WAITS_LONG);
    recorder->flushed_at = time;
    return writer_flush(recorder->catalog.writer, time, error);
}

bool recorder_advance(struct recorder *recorder, uint64_t time, struct error *error) {
    if (time >= recorder->flushed_at + FLUSH_INTERVAL)
        return recorder_flush(recorder, time, error);
    collect_lines(recorder, false);
    return true;
}

/* Or a long run would fill up with notes about what is long gone, and have no room for news. */
static void expire_notes(struct recorder *recorder, uint64_t time) {
    if (!recorder->notes_since) {
        recorder->first_notes = intern_count(&recorder->notes);
        recorder->notes_since = time;
    }
    if (time - recorder->notes_since < NOTE_LIFETIME)
        return;
    struct intern_table kept = {0};
    for (uint32_t id = 1; id <= recorder->first_notes; id++)
        intern_text(&kept, intern_key(&recorder->notes, id).bytes);
    intern_table_free(&recorder->notes);
    recorder->notes = kept;
    recorder->notes_since = time;
}

bool recorder_rotate(struct recorder *recorder, uint64_t time, FILE *next, struct error *error) {
    settle(recorder, time, WAITS_ALL);
    bool written = writer_finish(recorder->catalog.writer, time, error);
    expire_notes(recorder, time);
    if (recorder->options.live) /* the machine may have slept, or its clock been set */
        recorder->wall_offset = clock_wall() - clock_monotonic();
    begin_recording(recorder, next, time);
    return written;
}

bool recorder_finish(struct recorder *recorder, uint64_t time, struct error *error) {
    settle(recorder, time, WAITS_END);
    return writer_finish(recorder->catalog.writer, time, error);
}

bool recorder_break_off(struct recorder *recorder, uint64_t time, struct error *error) {
    settle(recorder, time, WAITS_END);
    return writer_flush(recorder->catalog.writer, time, error);
}

void recorder_hurry(struct recorder *recorder) {
    if (recorder->lines)
        line_namer_give_up(recorder->lines);
}
