/* The event grammar against made-up machines in a folder that stands for /sys. */
#include "base/arch.h"
#include "base/text.h"
#include "event/ledger.h"
#include "unit.h"

#include <ftw.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <sys/stat.h>

#define CACHE_MISS ((uint64_t)PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

struct bench {
    char root[32];
    event_list events;
};

static void put(const struct bench *bench, const char *name, const char *text) {
    char *path = xasprintf("%s/bus/event_source/devices/%s", bench->root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    require(file);
    fprintf(file, "%s\n", text);
    fclose(file);
    free(path);
}

static void make_plain(const struct bench *bench) {
    put(bench, "cpu/type", "4");
    put(bench, "cpu/format/event", "config:0-7,32-35");
    put(bench, "cpu/format/umask", "config:8-15");
    put(bench, "cpu/format/inv", "config:23");
    put(bench, "cpu/format/ldlat", "config1:0-15");
    put(bench, "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
    put(bench, "cpu/events/open-ended", "event=0x1,umask=?");
    put(bench, "power/type", "9");
    put(bench, "power/cpumask", "0,8");
    put(bench, "power/format/event", "config:0-7");
    put(bench, "power/events/energy-pkg", "event=0x02");
    put(bench, "power/events/energy-pkg.scale", "0.25");
    put(bench, "power/events/energy-pkg.unit", "Joules");
}

static void make_hybrid(const struct bench *bench) {
    put(bench, "cpu_core/type", "4");
    put(bench, "cpu_core/cpus", "0-3");
    put(bench, "cpu_core/format/event", "config:0-7");
    put(bench, "cpu_core/events/slots", "event=0x04");
    put(bench, "cpu_atom/type", "10");
    put(bench, "cpu_atom/cpus", "4-7");
    put(bench, "cpu_atom/format/event", "config:0-7");
}

static int set_up(void **state) {
    struct bench *bench = *state = xcalloc(1, sizeof *bench);
    *bench = (struct bench){.root = "/tmp/perch-sysfs-XXXXXX"};
    return !mkdtemp(bench->root) || setenv("SYSFS_PATH", bench->root, 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    return remove(path);
}

static int tear_down(void **state) {
    struct bench *bench = *state;
    int failed = nftw(bench->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    event_list_free(&bench->events);
    free(bench);
    return failed;
}

static const struct event *parse(struct bench *bench, const char *text, size_t count) {
    struct error error = {0};
    event_list_free(&bench->events);
    event_list_parse(&bench->events, text, &error);
    assert_string_equal(error.message, "");
    require(bench->events.count == count);
    return bench->events.items;
}

static void check(const struct event *event, const char *name, uint32_t type, uint64_t config) {
    assert_string_equal(event->name, name);
    assert_int_equal(event->attr.type, type);
    assert_int_equal(event->attr.config, config);
}

static void check_refused(struct bench *bench, const char *text, const char *words) {
    struct error error = {0};
    size_t before = bench->events.count;
    assert_false(event_list_parse(&bench->events, text, &error));
    assert_int_equal(bench->events.count, before);
    if (!strstr(error.message, words))
        assert_string_equal(error.message, words);
}

static void generic_and_raw_events(void **state) {
    const struct event *events =
        parse(*state, "cpu-cycles, cs,LLC-store-misses,l1d-miss,iTLB-loads,r1a8,branch-misses", 7);
    check(&events[0], "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    check(&events[1], "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    check(&events[2], "LLC-store-misses", PERF_TYPE_HW_CACHE, 2 | 1 << 8 | CACHE_MISS);
    check(&events[3], "l1d-miss", PERF_TYPE_HW_CACHE, CACHE_MISS);
    check(&events[4], "iTLB-loads", PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_ITLB);
    check(&events[5], "r1a8", PERF_TYPE_RAW, 0x1a8);
    check(&events[6], "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES);
    check_refused(*state, "iTLB-stores", "unknown event");
}

static void modifiers_and_groups(void **state) {
    const struct event *events =
        parse(*state, "cs,{cycles:kpp,instructions}:uD,cycles/freq=9/P", 4);
    assert_false(events[0].modes_given);
    assert_string_equal(events[1].name, "cycles:kppuD");
    assert_true(!events[1].attr.exclude_user && !events[1].attr.exclude_kernel);
    assert_int_equal(events[1].attr.precise_ip, 2);
    assert_true(events[2].attr.exclude_kernel && !events[2].attr.exclude_user);
    assert_true(events[1].attr.pinned && !events[2].attr.pinned);
    assert_true(events[1].leader == 1 && events[2].leader == 1 && events[3].leader == 3);
    assert_true(events[3].most_precise && events[3].attr.freq && events[3].attr.sample_freq == 9);
}

static void terms_follow_the_format(void **state) {
    make_plain(*state);
    const struct event *events = parse(
        *state, "cpu/event=0x1c2,umask=3,inv/u,cpu/ldlat=30,mem-loads/,mem-loads:p,energy-pkg", 4);
    check(&events[0], "cpu/event=0x1c2,umask=3,inv/u", 4, 0x1008003c2);
    check(&events[2], "mem-loads:p", 4, 0x1cd);
    assert_true(events[1].attr.config1 == 30 && events[2].attr.config1 == 3);
    assert_true(events[3].whole_cpus && events[3].scale == 0.25);
    assert_string_equal(events[3].unit, "Joules");
    assert_true(event_is_on_cpu(&events[3], 8) && !event_is_on_cpu(&events[3], 1));
    check(parse(*state, "cpu/open-ended,umask=2,name=x/", 1), "x", 4, 0x201);
    check_refused(*state, "cpu/open-ended/", "needs a value for umask");
    check_refused(*state, "cpu/umask=0x100/", "does not fit in its 8 bits");
    check_refused(*state, "cs,cpu/umsk=1/", "did you mean umask?");
    put(*state, "uprobe/type", "7");
    check_refused(*state, "uprob?/config1=1/", "unknown PMU");
}

static void a_hybrid_cpu_has_an_event_for_each_type_of_core(void **state) {
    make_hybrid(*state);
    const struct event *events = parse(*state, "cycles:u,r3c,slots,cpu_atom/LLC-loads/,cs", 7);
    check(&events[0], "cpu_atom/cycles/u", PERF_TYPE_HARDWARE, UINT64_C(10) << 32);
    check(&events[1], "cpu_core/cycles/u", PERF_TYPE_HARDWARE, UINT64_C(4) << 32);
    check(&events[2], "cpu_atom/r3c/", 10, 0x3c);
    check(&events[4], "cpu_core/slots/", 4, 4);
    check(&events[5], "cpu_atom/LLC-loads/", PERF_TYPE_HW_CACHE, UINT64_C(10) << 32 | 2);
    assert_true(event_is_on_cpu(&events[0], 4) && !event_is_on_cpu(&events[0], 3));
    assert_true(event_is_on_cpu(&events[1], 3) && event_is_on_cpu(&events[6], 7));
    events = parse(*state, "{cycles,instructions}", 4);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(events[i].leader, i % 2);
}

static void breakpoints(void **state) {
    const struct event *events = parse(*state, "mem:0x1000/8:w:u,mem:4096,mem:0x20/2/period=5/", 3);
    assert_true(events[0].attr.bp_addr == 0x1000 && events[0].attr.bp_len == 8);
    assert_true(events[0].attr.bp_type == HW_BREAKPOINT_W && events[0].attr.exclude_kernel);
    assert_true(events[1].attr.bp_type == HW_BREAKPOINT_RW && events[1].attr.bp_len == 4);
    assert_true(events[2].attr.bp_len == 2 && events[2].attr.sample_period == 5);
    check_refused(*state, "mem:0x10:wx", "a breakpoint is");
}

static void model_names(void **state) {
    enum arch host = ARCH_HOST;
    if (host != ARCH_X86_64)
        skip();
    const struct event *events = parse(*state, "L2_RQSTS:RFO_MISS:u,l2_rqsts.rfo_miss:c=2", 2);
    /* Event 0x24 with mask 0x22 in Intel's tables for Skylake. */
    assert_true(events[0].attr.type == PERF_TYPE_RAW && events[0].attr.exclude_kernel);
    assert_int_equal(events[0].attr.config & 0xff00ffff, 0x2224);
    assert_int_equal(events[1].attr.config & 0xff00ffff, 0x02002224);
    check_refused(*state, "L2_RQSTS:RFO_MIS", "L2_RQSTS.RFO_MISS");
}

static void broken_lists_are_refused(void **state) {
    static const char *const broken[] = {"",
                                         ",",
                                         "cs,",
                                         "{",
                                         "{}",
                                         "{cs",
                                         "cs}",
                                         "{{cs}}",
                                         "{cs}:",
                                         "{cs}x",
                                         "cs/",
                                         "cs//z",
                                         "cs:",
                                         "cs:pppp",
                                         "cs/name/",
                                         "cs/period=0/",
                                         "cs/freq=x/",
                                         "mem:",
                                         "r",
                                         "uprobe:",
                                         "uprobe:a",
                                         "kprobe:",
                                         "/",
                                         "cs/name='a/",
                                         "r12345678901234567",
                                         ":",
                                         "::"};
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        check_refused(*state, broken[i], "");
}

static void lists_of_cpus(void **state) {
    int_vec cpus = {0};
    assert_true(cpu_list_parse("8,0-3,2,10-11", &cpus, NULL));
    char *text = cpu_list_text(&cpus);
    assert_string_equal(text, "0-3,8,10-11");
    free(text);
    static const char *const broken[] = {"", "1,", "-1", "1-", "3-1", "1 2", "0-99999999999"};
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        assert_false(cpu_list_parse(broken[i], &cpus, NULL));
    vec_free(&cpus);
}

/* Two CPUs, whose counters got different shares of the PMU. */
static void counts_are_scaled_and_figures_derived(void **state) {
    struct bench *bench = *state;
    parse(bench, "cycles,instructions,instructions:u,branches,branch-misses,cache-misses", 6);
    struct counter first[] = {{.now = {500, 1000, 250}}, {.now = {3000, 1000, 1000}},
                              {.now = {9, 1000, 1000}},  {.now = {100, 1000, 500}},
                              {.now = {10, 1000, 1000}}, {.now = {0, 1000, 0}}};
    struct counter second[] = {{.now = {1000, 1000, 1000}}, {.now = {1500, 1000, 1000}},
                               {.now = {9, 1000, 1000}},    {.now = {0, 1000, 0}},
                               {.now = {10, 1000, 1000}},   {.now = {0, 1000, 0}}};
    struct site sites[] = {{.counters = {first, 6}}, {.counters = {second, 6}}};
    enum support support[6];
    for (size_t i = 0; i < COUNT_OF(support); i++)
        support[i] = SUPPORT_COUNTED;
    struct ledger ledger = {&bench->events};
    ledger_add(&ledger, &(struct counters){.sites = {sites, 2}, .support = support},
               (struct ledger_span){.counted = true, .elapsed = 1000});
    const struct ledger_part *all = ledger.parts.items;
    assert_true(all->counts[0].value.mean == 3000 && all->counts[3].value.mean == 400);
    assert_int_equal(all->counts[5].state, COUNT_NOT_COUNTED);
    assert_float_equal(ledger_metric(&ledger, all, 0).value, 1.5, 1e-6);
    assert_string_equal(ledger_metric(&ledger, all, 1).unit, "insn per cycle");
    assert_float_equal(ledger_metric(&ledger, all, 1).value, 1.5, 1e-6);
    assert_string_equal(ledger_metric(&ledger, all, 2).unit, "M/sec");
    assert_float_equal(ledger_metric(&ledger, all, 4).value, 5, 1e-6);
    ledger_free(&ledger);
}

int main(void) {
    setenv("LIBPFM_FORCE_PMU", "skl", 1);
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(generic_and_raw_events),
        TEST(modifiers_and_groups),
        TEST(terms_follow_the_format),
        TEST(a_hybrid_cpu_has_an_event_for_each_type_of_core),
        TEST(breakpoints),
        TEST(model_names),
        TEST(broken_lists_are_refused),
        TEST(lists_of_cpus),
        TEST(counts_are_scaled_and_figures_derived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
