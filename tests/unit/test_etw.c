/* The records are put together field by field, as Microsoft's MOF classes list them. */
#include "base/units.h"
#include "sampler/etw/backlog.h"
#include "sampler/etw/decoder.h"
#include "sampler/pe_map.h"
#include "unit.h"

#include <inttypes.h>
#include <uchar.h>

#define KERNEL UINT64_C(0xfffff80000000000)
#define FRAMES(...)      \
    (const uint64_t[]) { \
        __VA_ARGS__, 0   \
    }

static const struct etw_guid
    perf_info = {0xce1dbfb4, 0x137e, 0x4da6, "\x87\xb0\x3f\x59\xaa\x10\x2c\xbc"},
    stack_walk = {0xdef2fe46, 0x7bd6, 0x4b80, "\xbd\x94\xf5\x7f\xe2\x0d\x0c\xe3"},
    processes = {0x3d6fa8d0, 0xfe05, 0x11d0, "\x9d\xda\x00\xc0\x4f\xd7\xba\x7c"},
    threads = {0x3d6fa8d1, 0xfe05, 0x11d0, "\x9d\xda\x00\xc0\x4f\xd7\xba\x7c"},
    images = {0x2cb15d1d, 0x5fc1, 0x11d2, "\xab\xe1\x00\xa0\xc9\x11\xf5\x18"},
    losses = {0x6a399ae0, 0x4bc6, 0x4de9, "\x87\x0b\x36\x57\xf8\x94\x7e\x7e"};

enum { START = 1, END, DC_START, LOAD = 10, PID = 100, TID = 104, DPC = 1 << 16 };

/* The log has a line for each raw event. */
struct trace {
    struct raw_sink sink;
    struct etw_decoder *decoder;
    etw_alias_vec aliases;
    struct buffer payload, log;
    uint64_t time;
    uint16_t cpu;
};

static void log_chain(struct buffer *log, const char *label, struct address_chain chain) {
    for (size_t i = 0; i < chain.count; i++)
        buffer_printf(log, "%s%" PRIx64, i ? "," : label, chain.addresses[i] & ~KERNEL);
}

static void log_event(struct raw_sink *sink, const struct raw_event *event) {
    static const char *const modes[] = {"user", "system", "interrupt", "idle"};
    struct buffer *log = &CONTAINER_OF(sink, struct trace, sink)->log;
    const struct raw_sample *sample = &event->sample;
    const struct raw_map *map = &event->map;
    if (event->kind == RAW_SAMPLE) {
        buffer_printf(log, "%u/%u %s x%" PRIu64, event->pid, event->tid, modes[sample->mode],
                      sample->weight / MILLISECOND);
        log_chain(log, " k:", sample->kernel_chain);
        log_chain(log, " u:", sample->user_chain);
        buffer_append_text(log, sample->registers.arch ? " cut\n" : "\n");
    } else if (event->kind == RAW_MAP) {
        buffer_printf(log, "%s %" PRIx64 "+%" PRIx64 " '%s' ", map->is_driver ? "driver" : "map",
                      map->start & ~KERNEL, map->size, map->path);
        for (size_t i = 0; i < map->build_id_size; i++)
            buffer_printf(log, "%02x", map->build_id[i]);
        buffer_append_text(log, "\n");
    } else if (event->kind == RAW_EXEC || event->kind == RAW_RENAME) {
        buffer_printf(log, "%u/%u is %s\n", event->pid, event->tid, event->text);
    } else if (event->kind == RAW_NOTE) {
        buffer_printf(log, "%.15s\n", event->text);
    } else if (event->kind != RAW_FORK) {
        buffer_printf(log, "%s %u\n", event->kind == RAW_EXIT ? "exit" : "lost", event->tid);
    }
}

static void expect(struct trace *trace, const char *log) {
    assert_string_equal(buffer_text(&trace->log), log);
    trace->log.count = 0;
}

static void put(struct trace *trace, size_t size, uint64_t value) {
    buffer_append(&trace->payload, &value, size);
}

static void put_wide(struct trace *trace, const char16_t *text) {
    do
        put(trace, 2, *text);
    while (*text++);
}

/* Gives its time stamp. */
static uint64_t send(struct trace *trace, struct etw_guid provider, uint8_t type, uint8_t version) {
    trace->time += MILLISECOND;
    struct etw_record record = {
        provider,          type,
        version,           trace->cpu,
        trace->time / 100, cursor_over(trace->payload.items, trace->payload.count)};
    etw_decoder_take(trace->decoder, &record, trace->time);
    trace->payload.count = 0;
    return record.ticks;
}

static void process(struct trace *trace, uint8_t type, uint8_t version, uint32_t pid,
                    uint32_t parent, const char *name) {
    put(trace, 8, KERNEL + 1); /* UniqueProcessKey */
    put(trace, 4, pid);
    put(trace, 4, parent);
    put(trace, 4, 1);                    /* SessionId */
    put(trace, 4, 259);                  /* ExitStatus */
    put(trace, 8, 0x1aa000);             /* DirectoryTableBase */
    put(trace, version >= 4 ? 4 : 0, 2); /* Flags */
    put(trace, 4, pid ? 0x5010 : 0);
    if (pid) /* the rest of a TOKEN_USER, and S-1-5-21-7 */
        buffer_append(&trace->payload,
                      "\1\2\3\4\0\0\0\0\0\0\0\0"
                      "\1\2\0\0\0\0\0\5"
                      "\25\0\0\0\7\0\0\0",
                      28);
    buffer_append(&trace->payload, name, strlen(name) + 1);
    put_wide(trace, u"the command line");
    send(trace, processes, type, version);
}

static void thread(struct trace *trace, uint8_t type, uint32_t pid, uint32_t tid,
                   const char16_t *name) {
    put(trace, 4, pid);
    put(trace, 4, tid);
    for (int i = 0; i < 7; i++) /* from StackBase to TebBase */
        put(trace, 8, i < 2 ? KERNEL : pid > 4 ? 0x10000 : 0);
    put(trace, 8, UINT64_C(0x0002050800000000)); /* SubProcessTag, the priorities, ThreadFlags */
    if (name)
        put_wide(trace, name);
    send(trace, threads, type, 3);
}

static void image(struct trace *trace, uint8_t type, uint32_t pid, uint64_t base, uint32_t stamp,
                  const char16_t *path) {
    put(trace, 8, base);
    put(trace, 8, 0x3000);
    put(trace, 4, pid);
    put(trace, 4, 0xc5); /* ImageChecksum */
    put(trace, 4, stamp);
    put(trace, 4, 0x0106); /* Reserved0 */
    put(trace, 8, base);   /* DefaultBase */
    put(trace, 8, 0);
    put(trace, 8, 0);
    put_wide(trace, path);
    send(trace, images, type, 3);
}

static uint64_t sample(struct trace *trace, uint32_t tid, uint64_t pc, uint32_t flags) {
    put(trace, 8, pc);
    put(trace, 4, tid);
    put(trace, 4, 1 | 8 << 19 | flags); /* a count of 1, at priority 8 */
    return send(trace, perf_info, 46, 2);
}

static void stack(struct trace *trace, uint64_t ticks, uint32_t tid, const uint64_t *frames) {
    put(trace, 8, ticks);
    put(trace, 4, PID);
    put(trace, 4, tid);
    while (*frames)
        put(trace, 8, *frames++);
    send(trace, stack_walk, 32, 2);
}

static void user_sample(struct trace *trace, uint32_t tid) {
    stack(trace, sample(trace, tid, 0x10, 0), tid, FRAMES(0x10));
}

static void begin(struct trace *trace, struct etw_options options, uint32_t only_thread) {
    *trace = (struct trace){{log_event}};
    vec_push(&trace->aliases,
             (struct etw_alias){xstrdup("/Device/HarddiskVolume1"), xstrdup("C:")});
    vec_push(&trace->aliases, (struct etw_alias){xstrdup("/SystemRoot"), xstrdup("C:/Windows")});
    options.sink = &trace->sink;
    options.aliases = &trace->aliases;
    options.period = MILLISECOND;
    trace->decoder = etw_decoder_new(&options);
    etw_decoder_follow(trace->decoder, PID, only_thread);
    etw_decoder_switch(trace->decoder, true, 0);
    process(trace, DC_START, 4, PID, 8, "app.exe");
    thread(trace, DC_START, PID, TID, NULL);
    expect(trace, "100/100 is app.exe\n100/104 is app.exe\n");
}

static void end(struct trace *trace) {
    etw_decoder_settle(trace->decoder, UINT64_MAX);
    expect(trace, "");
    etw_decoder_free(trace->decoder);
    etw_aliases_free(&trace->aliases);
    vec_free(&trace->payload);
    vec_free(&trace->log);
}

static void stacks_come_whole_or_in_halves(void **state) {
    struct trace t;
    begin(&t, (struct etw_options){0}, 0);
    stack(&t, sample(&t, TID, 0x10, 0), TID, FRAMES(0x10, 0x20));
    stack(&t, sample(&t, TID, KERNEL + 1, 0), TID, FRAMES(KERNEL + 1, KERNEL + 2, 0x30));
    expect(&t, "100/104 user x1 u:10,20\n100/104 system x1 k:1,2 u:30\n");

    uint64_t first = sample(&t, TID, KERNEL + 1, 0);
    stack(&t, first, TID, FRAMES(KERNEL + 9, KERNEL + 1, KERNEL + 2));
    stack(&t, sample(&t, TID, KERNEL + 3, DPC), TID, FRAMES(KERNEL + 3, KERNEL + 4));
    assert_int_equal(etw_decoder_settle(t.decoder, t.time), 100 * first);
    expect(&t, "");
    stack(&t, first, TID, FRAMES(0x30, 0x40));
    expect(&t, "100/104 system x1 k:1,2 u:30,40\n100/104 interrupt x1 k:3,4 u:30,40\n");
    assert_int_equal(etw_decoder_settle(t.decoder, t.time), t.time);

    uint64_t in_user_code = sample(&t, TID, 0x10, 0);
    stack(&t, in_user_code, TID, FRAMES(KERNEL + 9));
    stack(&t, in_user_code, TID, FRAMES(0x10, 0x20));
    expect(&t, "100/104 user x1 u:10,20\n");
    end(&t);
}

static void a_missing_half_is_never_taken_from_another_sample(void **state) {
    struct trace t;
    begin(&t, (struct etw_options){0}, 0);
    sample(&t, TID, KERNEL + 1, 0);
    user_sample(&t, TID);
    expect(&t, "100/104 system x1 k:1 cut\n100/104 user x1 u:10\n");

    sample(&t, TID, 0x50, 0);
    stack(&t, sample(&t, TID, KERNEL + 1, 0), TID, FRAMES(KERNEL + 1, 0x30));
    expect(&t, "100/104 user x1 u:50\n100/104 system x1 k:1 u:30\n");

    sample(&t, TID, KERNEL + 1, 0);
    send(&t, losses, 33, 2);
    stack(&t, sample(&t, TID, KERNEL + 2, 0), TID, FRAMES(KERNEL + 2, 0x30));
    expect(&t, "100/104 system x1 k:1 cut\nETW lost events\n100/104 system x1 k:2 u:30\n");

    sample(&t, TID, KERNEL + 1, 0);
    stack(&t, t.time / 100 + 5, TID, FRAMES(0x60));
    t.time += 2 * SECOND;
    assert_int_equal(etw_decoder_settle(t.decoder, t.time), t.time);
    expect(&t, "100/104 system x1 k:1 cut\n");
    end(&t);
}

static void only_the_target_and_its_children_are_taken(void **state) {
    struct trace t;
    begin(&t, (struct etw_options){.inherits = true}, 0);
    process(&t, DC_START, 4, 200, PID, "older.exe");
    process(&t, START, 4, 300, 200, "stranger.exe");
    thread(&t, START, 300, 304, NULL);
    image(&t, LOAD, 300, 0x10000, 1, u"\\??\\C:\\a.dll");
    user_sample(&t, 304);
    expect(&t, "");
    process(&t, START, 3, 400, PID, "child.exe");
    thread(&t, START, 400, 404, u"w\u00f6rk \U0001f41f");
    thread(&t, END, 400, 404, NULL);
    user_sample(&t, 404);
    process(&t, END, 4, 400, PID, "child.exe");
    expect(
        &t,
        "400/400 is child.exe\n400/404 is w\u00f6rk \U0001f41f\nexit 404\n400/404 user x1 u:10\n");

    process(&t, START, 4, 400, 200, "reuses.exe");
    thread(&t, START, 400, 404, NULL);
    user_sample(&t, 404);
    end(&t);
}

static void threads_and_cpus_can_be_chosen(void **state) {
    struct trace t;
    int_vec cpus = {(int[]){2}, 1};
    begin(&t, (struct etw_options){.inherits = true, .cpus = &cpus}, TID);
    thread(&t, DC_START, PID, 108, NULL);
    process(&t, START, 4, 400, PID, "child.exe");
    for (t.cpu = 1; t.cpu < 3; t.cpu++) {
        user_sample(&t, TID);
        user_sample(&t, 108);
    }
    expect(&t, "100/104 user x1 u:10\n");
    end(&t);
}

static void the_whole_system_has_idle_and_kernel_threads(void **state) {
    struct trace t;
    begin(&t, (struct etw_options){.takes_all = true}, 0);
    process(&t, DC_START, 4, 0, 0, "Idle");
    thread(&t, DC_START, 0, 0, NULL);
    process(&t, DC_START, 4, 4, 0, "System");
    thread(&t, DC_START, 4, 12, NULL);
    expect(&t, "0/0 is Idle\n0/0 is Idle\n4/4 is System\n4/12 is System\n");
    uint64_t one = sample(&t, 0, KERNEL + 1, 0), another = sample(&t, 0, KERNEL + 3, DPC);
    stack(&t, one, 0, FRAMES(KERNEL + 1, KERNEL + 2));
    stack(&t, another, 0, FRAMES(KERNEL + 3, KERNEL + 4));
    sample(&t, 999, 0x10, 0);
    etw_decoder_settle(t.decoder, t.time += 2 * SECOND);
    expect(&t, "lost 0\n0/0 idle x1 k:1,2\n0/0 interrupt x1 k:3,4\n");
    stack(&t, sample(&t, 12, KERNEL + 5, 0), 12, FRAMES(KERNEL + 5, KERNEL + 6));
    etw_decoder_settle(t.decoder, t.time += 2 * SECOND);
    expect(&t, "4/12 system x1 k:5,6\n");
    end(&t);
}

static bool describe_loaded(int pid, uint64_t base, struct raw_map *map) {
    pe_map_from_stamp(base, (struct pe_stamp){0x77, base == 0x20000 ? 0x3000 : 0x9000}, map);
    return true;
}

static void images_have_paths_that_open_and_an_identity(void **state) {
    struct trace t;
    begin(&t, (struct etw_options){.describe_image = describe_loaded}, 0);
    image(&t, LOAD, PID, 0x10000, 0xab, u"\\Device\\HarddiskVolume1\\\u00e9\\a.exe");
    image(&t, DC_START, PID, 0x20000, 0, u"\\Device\\HarddiskVolume10\\b.dll");
    image(&t, DC_START, PID, 0x30000, 0, u"\\Device\\Mup\\host\\share\\c.dll");
    image(&t, END, PID, 0x30000, 0, u"\\Device\\Mup\\host\\share\\c.dll");
    image(&t, DC_START, 0, KERNEL, 0, u"\\systemroot\\system32\\ntoskrnl.exe");
    image(&t, LOAD, 4, KERNEL + 0x4000, 0, u"\\??\\D:\\d.sys");
    expect(
        &t,
        "map 10000+3000 'C:/\u00e9/a.exe' 000000ab00003000000000c5\n"
        "map 20000+3000 '//?/GLOBALROOT/Device/HarddiskVolume10/b.dll' 000000770000300000000000\n"
        "map 30000+3000 '//host/share/c.dll' 0000000000003000000000c5\n"
        "map 30000+3000 '' \n"
        "driver 0+3000 'C:/Windows/system32/ntoskrnl.exe' 0000000000003000000000c5\n"
        "driver 4000+3000 'D:/d.sys' 0000000000003000000000c5\n");
    end(&t);
}

static void pauses_and_periods_go_by_the_records_time(void **state) {
    struct trace t;
    begin(&t, (struct etw_options){0}, 0);
    etw_decoder_switch(t.decoder, false, t.time + 3 * MILLISECOND);
    etw_decoder_switch(t.decoder, false, t.time + 4 * MILLISECOND);
    etw_decoder_switch(t.decoder, true, t.time + 5 * MILLISECOND);
    user_sample(&t, TID);
    user_sample(&t, TID);
    put(&t, 4, 0);     /* the timer, */
    put(&t, 4, 40000); /* every 4 ms */
    put(&t, 4, 10000);
    send(&t, perf_info, 72, 2);
    user_sample(&t, TID);
    expect(&t, "100/104 user x1 u:10\n100/104 user x4 u:10\n");
    end(&t);
}

static void a_record_cut_short_is_told_of(void **state) {
    struct trace t;
    begin(&t, (struct etw_options){0}, 0);
    put(&t, 8, 0x10);
    send(&t, perf_info, 46, 2);
    send(&t, perf_info, 51, 2);
    expect(&t, "ETW gave events\n");
    end(&t);
}

static void note_type(void *types, const struct etw_record *record, uint64_t time) {
    buffer_printf(types, "%c%.*s", record->type, (int)record->payload.left, record->payload.next);
}

static void the_backlog_orders_by_time_and_then_arrival(void **state) {
    static const uint64_t times[] = {30, 10, 50, 10, 20};
    struct etw_backlog backlog = {0}, taken = {0};
    struct buffer types = {0};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        etw_backlog_add(&backlog,
                        &(struct etw_record){.type = 'a' + i, .payload = cursor_over(".", 1)},
                        times[i]);
    etw_backlog_split(&backlog, 50, &taken);
    etw_backlog_drain(&taken, note_type, &types);
    assert_string_equal(buffer_text(&types), "b.d.e.a.");
    etw_backlog_drain(&backlog, note_type, &types);
    assert_string_equal(buffer_text(&types), "b.d.e.a.c.");
    vec_free(&types);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_come_whole_or_in_halves),
        cmocka_unit_test(a_missing_half_is_never_taken_from_another_sample),
        cmocka_unit_test(only_the_target_and_its_children_are_taken),
        cmocka_unit_test(threads_and_cpus_can_be_chosen),
        cmocka_unit_test(the_whole_system_has_idle_and_kernel_threads),
        cmocka_unit_test(images_have_paths_that_open_and_an_identity),
        cmocka_unit_test(pauses_and_periods_go_by_the_records_time),
        cmocka_unit_test(a_record_cut_short_is_told_of),
        cmocka_unit_test(the_backlog_orders_by_time_and_then_arrival),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
