#include "sampler/etw/decoder.h"

#include "base/map.h"
#include "base/units.h"
#include "sampler/etw/samples.h"
#include "sampler/pe_map.h"

/* How long a sample waits for the rest of its stack, and an ended thread for its last samples. */
#define PATIENCE SECOND

struct process {
    bool is_whole; /* else only chosen threads count */
    char *name;    /* NULL until a record has introduced it */
};

struct etw_decoder {
    struct etw_options options;
    struct map processes, threads, chosen_threads; /* of the target, by id */
    u64_vec switches;                              /* the times to come at which `is_on` changes */
    bool is_on;
};

struct etw_decoder *etw_decoder_new(const struct etw_options *options) {
    return xmemdup(&(struct etw_decoder){*options}, sizeof(struct etw_decoder));
}

static void drop_process(struct etw_decoder *decoder, uint32_t pid) {
    struct process *process = map_get_pointer(&decoder->processes, pid);
    if (!process)
        return;
    map_remove(&decoder->processes, pid);
    free(process->name);
    free(process);
}

static void free_thread(struct etw_thread *thread) {
    vec_each (sample, &thread->waiting)
        vec_free(&sample->kernel_frames);
    vec_free(&thread->waiting);
    free(thread);
}

static void drop_thread(struct etw_decoder *decoder, uint32_t tid) {
    struct etw_thread *thread = map_get_pointer(&decoder->threads, tid);
    if (!thread)
        return;
    map_remove(&decoder->threads, tid);
    etw_thread_give_up(thread, UINT64_MAX, decoder->options.sink);
    free_thread(thread);
}

void etw_decoder_free(struct etw_decoder *decoder) {
    if (!decoder)
        return;
    map_each (entry, &decoder->processes) {
        free(((struct process *)map_entry_pointer(entry))->name);
        free(map_entry_pointer(entry));
    }
    map_each (entry, &decoder->threads)
        free_thread(map_entry_pointer(entry));
    map_free(&decoder->processes);
    map_free(&decoder->threads);
    map_free(&decoder->chosen_threads);
    vec_free(&decoder->switches);
    free(decoder);
}

void etw_decoder_follow(struct etw_decoder *decoder, uint32_t pid, uint32_t tid) {
    struct process *process = map_get_pointer(&decoder->processes, pid);
    if (!process)
        map_put_pointer(&decoder->processes, pid, process = xcalloc(1, sizeof *process));
    process->is_whole |= !tid;
    if (tid)
        map_put(&decoder->chosen_threads, tid, true);
}

void etw_decoder_switch(struct etw_decoder *decoder, bool on, uint64_t time) {
    bool will_be_on = decoder->is_on != decoder->switches.count % 2;
    if (on != will_be_on)
        vec_push(&decoder->switches, time);
}

static void emit(const struct etw_decoder *decoder, struct raw_event event) {
    event.cpu = NO_CPU;
    raw_emit(decoder->options.sink, &event);
}

/* The parent of a process that was there before may be long gone, and its id another's. */
static bool is_taken_in(const struct etw_decoder *decoder, const struct etw_event *event) {
    const struct process *parent = map_get_pointer(&decoder->processes, event->parent_pid);
    return decoder->options.takes_all ||
           (event->change == ETW_BEGINS && decoder->options.inherits && parent && parent->is_whole);
}

static void take_process(struct etw_decoder *decoder, const struct etw_event *event,
                         uint64_t time) {
    uint32_t pid = event->pid;
    struct process *process = map_get_pointer(&decoder->processes, pid);
    if (process && process->name && event->change == ETW_WAS_THERE)
        return;
    if (event->change == ETW_ENDS || (process && process->name))
        drop_process(decoder, pid);
    if (event->change != ETW_ENDS && is_taken_in(decoder, event))
        etw_decoder_follow(decoder, pid, 0);
    process = map_get_pointer(&decoder->processes, pid);
    if (!process)
        return;
    process->name = xstrndup((const char *)event->name.next, event->name.left);
    if (event->change == ETW_BEGINS)
        emit(decoder, (struct raw_event){RAW_FORK, pid, pid, .time = time,
                                         .parent = {event->parent_pid, event->parent_pid}});
    /* No thread has the id of its process, as the first has on Linux. */
    emit(decoder, (struct raw_event){RAW_EXEC, pid, pid, .time = time, .was_running = true,
                                     .text = process->name});
}

static const struct process *introduced(const struct etw_decoder *decoder, uint32_t pid) {
    const struct process *process = map_get_pointer(&decoder->processes, pid);
    return process && process->name ? process : NULL;
}

static void name_thread(struct etw_decoder *decoder, const struct etw_event *event, uint64_t time) {
    const struct process *process = introduced(decoder, event->pid);
    if (!process || !map_get(&decoder->threads, event->tid))
        return;
    struct buffer name = {0};
    etw_append_wide(&name, event->name);
    emit(decoder, (struct raw_event){RAW_RENAME, event->pid, event->tid, .time = time,
                                     .text = name.count ? buffer_text(&name) : process->name});
    vec_free(&name);
}

static void end_thread(struct etw_decoder *decoder, uint32_t tid, uint64_t time) {
    struct etw_thread *thread = map_get_pointer(&decoder->threads, tid);
    if (!thread)
        return;
    map_remove(&decoder->chosen_threads, tid);
    thread->ended = time;
    emit(decoder, (struct raw_event){RAW_EXIT, thread->pid, tid, .time = time});
}

static void begin_thread(struct etw_decoder *decoder, const struct etw_event *event,
                         uint64_t time) {
    const struct process *process = introduced(decoder, event->pid);
    drop_thread(decoder, event->tid);
    if (!process || !(process->is_whole || map_get(&decoder->chosen_threads, event->tid)))
        return;
    struct etw_thread thread = {event->pid, event->tid, event->has_user_side};
    map_put_pointer(&decoder->threads, event->tid, xmemdup(&thread, sizeof thread));
    if (event->change == ETW_BEGINS)
        emit(decoder, (struct raw_event){RAW_FORK, event->pid, event->tid, .time = time,
                                         .parent = {event->pid, event->tid}});
    name_thread(decoder, event, time);
}

static void identify(const struct etw_decoder *decoder, const struct etw_event *event,
                     struct raw_map *map) {
    bool (*describe)(int, uint64_t, struct raw_map *) = decoder->options.describe_image;
    if (event->stamp.time || map->in_kernel || !describe ||
        !describe((int)event->pid, event->address, map) || map->size != event->stamp.image_size)
        pe_map_from_stamp(event->address, event->stamp, map);
}

/* An unloaded image leaves memory of which nothing is known, lest it name what comes after it. */
static void take_image(struct etw_decoder *decoder, const struct etw_event *event, uint64_t time) {
    bool in_kernel = etw_is_kernel_address(event->address), ends = event->change == ETW_ENDS;
    if (!in_kernel && !introduced(decoder, event->pid))
        return;
    char *path = ends ? xstrdup(in_kernel ? "[kernel]" : "")
                      : etw_path(decoder->options.aliases, event->name);
    struct raw_map map = {event->address, event->stamp.image_size, .path = path,
                          .in_kernel = in_kernel, .is_driver = in_kernel && !ends};
    if (!ends)
        identify(decoder, event, &map);
    emit(decoder, (struct raw_event){RAW_MAP, event->pid, event->pid, .time = time,
                                     .was_running = event->change == ETW_WAS_THERE, .map = map});
    free(path);
}

static bool takes_cpu(const struct etw_decoder *decoder, int wanted) {
    if (!decoder->options.cpus)
        return true;
    vec_each (cpu, decoder->options.cpus)
        if (*cpu == wanted)
            return true;
    return false;
}

static void take_sample(struct etw_decoder *decoder, const struct etw_event *event,
                        const struct etw_record *record, uint64_t time) {
    struct etw_thread *thread = map_get_pointer(&decoder->threads, event->tid);
    if (!decoder->is_on || !takes_cpu(decoder, record->cpu))
        return;
    if (thread)
        etw_thread_add_sample(thread,
                              (struct etw_sample){record->ticks, time, event->address,
                                                  decoder->options.period, record->cpu,
                                                  event->in_interrupt},
                              decoder->options.sink);
    else if (decoder->options.takes_all)
        raw_emit_tally(decoder->options.sink, 0, TALLY_LOST, 1);
}

static void take_stack(struct etw_decoder *decoder, const struct etw_event *event) {
    struct etw_thread *thread = map_get_pointer(&decoder->threads, event->tid);
    if (thread)
        etw_thread_add_stack(thread, event, decoder->options.sink);
}

/* The halves that are awaited may be among the lost, and the next to come would not be theirs. */
static void take_loss(struct etw_decoder *decoder) {
    map_each (entry, &decoder->threads)
        etw_thread_give_up(map_entry_pointer(entry), UINT64_MAX, decoder->options.sink);
    raw_emit_note(decoder->options.sink,
                  "ETW lost events, so samples, threads or DLLs may be missing; a lower -F helps");
}

void etw_decoder_take(struct etw_decoder *decoder, const struct etw_record *record, uint64_t time) {
    for (; decoder->switches.count && decoder->switches.items[0] <= time;
         vec_remove(&decoder->switches, 0, 1))
        decoder->is_on = !decoder->is_on;
    struct etw_event event = etw_event_parse(record);
    if (event.kind == ETW_SAMPLE)
        take_sample(decoder, &event, record, time);
    else if (event.kind == ETW_STACK)
        take_stack(decoder, &event);
    else if (event.kind == ETW_INTERVAL)
        decoder->options.period = event.interval;
    else if (event.kind == ETW_PROCESS)
        take_process(decoder, &event, time);
    else if (event.kind == ETW_THREAD && event.change == ETW_ENDS)
        end_thread(decoder, event.tid, time);
    else if (event.kind == ETW_THREAD)
        begin_thread(decoder, &event, time);
    else if (event.kind == ETW_THREAD_NAME)
        name_thread(decoder, &event, time);
    else if (event.kind == ETW_IMAGE)
        take_image(decoder, &event, time);
    else if (event.kind == ETW_LOSS)
        take_loss(decoder);
    else if (event.kind == ETW_MALFORMED)
        raw_emit_note(decoder->options.sink,
                      "ETW gave events in a layout that perch does not know; they are left out");
}

uint64_t etw_decoder_settle(struct etw_decoder *decoder, uint64_t time) {
    uint64_t overdue = time - MIN_OF(time, PATIENCE), watermark = time;
    u32_vec gone = {0};
    map_each (entry, &decoder->threads) {
        struct etw_thread *thread = map_entry_pointer(entry);
        etw_thread_give_up(thread, overdue, decoder->options.sink);
        if (thread->ended && thread->ended < overdue)
            vec_push(&gone, thread->tid);
        else if (thread->waiting.count)
            watermark = MIN_OF(watermark, thread->waiting.items[0].time);
    }
    vec_each (tid, &gone)
        drop_thread(decoder, *tid);
    vec_free(&gone);
    return watermark;
}
