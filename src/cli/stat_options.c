#include "base/text.h"
#include "base/units.h"
#include "cli/stat.h"
#include "event/permissions.h"
#include "event/pmu.h"

#define FIELD(name) offsetof(struct stat_settings, name)

static bool add_detail(void *field, const char *value, struct error *error) {
    ++*(int *)field;
    return true;
}

static bool set_milliseconds(void *field, const char *value, struct error *error) {
    uint64_t *time = field;
    if (!text_to_u64(value, time) || *time > UINT32_MAX)
        return error_usage(error, "'%s' is not a number of milliseconds", value);
    *time *= MILLISECOND;
    return true;
}

static bool set_delay(void *field, const char *value, struct error *error) {
    if (text_equal(value, "-1"))
        return error_usage(error, "-1 is not supported, as nothing could switch the counters on; "
                                  "attach with -p when the moment comes");
    return set_milliseconds(field, value, error);
}

static bool set_separator(void *field, const char *value, struct error *error) {
    *(const char **)field = text_equal(value, "\\t") ? "\t" : value;
    return *value || error_usage(error, "the separator is empty");
}

static const struct option counting[] = {
    {'d', "detailed", NULL, add_detail, FIELD(detail), "add cache events; more with -dd and -ddd"},
    {'n', "null", NULL, option_flag, FIELD(no_events), "count nothing, and only take the time"},
    {'g', "group", NULL, option_flag, FIELD(one_group), "count all events as one group"},
    {0, "all-user", NULL, option_flag, FIELD(all_user), "count in user mode only"},
    {0, "all-kernel", NULL, option_flag, FIELD(all_kernel), "count in the kernel only"},
    {0, "no-scale", NULL, option_flag, FIELD(unscaled), "do not scale counts that shared the PMU"},
    {0, "scale", NULL, option_clear, FIELD(unscaled)},
    {0},
};

static const struct option timing[] = {
    {'r', "repeat", "N", option_whole, FIELD(runs),
     "run N times (0: until Ctrl-C); give means with 95% intervals"},
    {'D', "delay", "MS", set_delay, FIELD(delay), "wait this long before counting"},
    {0, "duration", "SECONDS", option_seconds, FIELD(timeout),
     "stop after counting this long, and end the command"},
    {0, "timeout", "MS", set_milliseconds, FIELD(timeout), "the same in milliseconds"},
    {'I', "interval-print", "MS", set_milliseconds, FIELD(interval),
     "print the counts of each interval"},
    {0, "interval-count", "N", option_count, FIELD(interval_count), "stop after N intervals"},
    {0, "summary", NULL, option_flag, FIELD(summary), "print the totals after the intervals"},
    {0, "pre", "COMMAND", option_text, FIELD(before), "a shell command to run before each run"},
    {0, "post", "COMMAND", option_text, FIELD(after), "a shell command to run after each run"},
    {'S', "sync", NULL, option_flag, FIELD(sync), "flush the file systems before each run"},
    {0},
};

static const struct option output[] = {
    {0, "per-thread", NULL, option_flag, FIELD(partings[BY_THREAD]), "a count for each thread"},
    {'A', "per-cpu|no-aggr", NULL, option_flag, FIELD(partings[BY_CPU]), "a count for each CPU"},
    {0, "per-core", NULL, option_flag, FIELD(partings[BY_CORE]), "a count for each core"},
    {0, "per-die", NULL, option_flag, FIELD(partings[BY_DIE]), "a count for each die"},
    {0, "per-socket", NULL, option_flag, FIELD(partings[BY_SOCKET]), "a count for each socket"},
    {0, "per-node", NULL, option_flag, FIELD(partings[BY_NODE]), "a count for each memory node"},
    {0, "no-merge", NULL, option_flag, FIELD(unmerged), "a count for each unit of an uncore PMU"},
    {0, "table", NULL, option_flag, FIELD(table), "with -r, list the time of each run"},
    {'x', "field-separator", "SEP", set_separator, FIELD(separator), "perf's fields, between SEP"},
    {'j', "json-output|json", NULL, option_flag, FIELD(json),
     "perf's fields, a JSON object a line"},
    {'o', "output", "FILE", option_text, FIELD(path), "write here, not to standard error"},
    {0, "append", NULL, option_flag, FIELD(append), "add to that file"},
    {0, "log-fd", "N", option_count, FIELD(log_fd), "write to this descriptor"},
    {0, "no-big-num", NULL, option_flag, FIELD(plain_numbers), "no commas within numbers"},
    {'B', "big-num", NULL, option_clear, FIELD(plain_numbers)},
    {'q', "quiet", NULL, option_flag, FIELD(quiet), "print no notes"},
    {'v', "verbose", NULL, option_ignored},
    {'M', "metrics|topdown|td-level|metric-only|metric-no-group|metric-no-merge", NULL,
     option_refused, 0, "perch has no metric tables; name the events with -e"},
    {'T', "transaction|smi-cost|iostat", NULL, option_refused, 0,
     "perch has no such sets of events; name them with -e"},
    {0, "control", NULL, option_refused, 0, "attach with -p for the part that matters, or use -D"},
    {0, "for-each-cgroup", NULL, option_refused, 0, "run one 'perch stat -G' for each cgroup"},
    {0, "cputype|hybrid-merge", NULL, option_refused, 0,
     "name one type of core as in -e cpu_core/cycles/"},
    {0, "interval-clear", NULL, option_refused, 0, "use 'perch top' for a live screen"},
    {0},
};

const struct option_group stat_option_groups[] = {
    {"Events", event_options, FIELD(choice)},
    {"Counting", counting},
    {"Targets", target_options, FIELD(request)},
    {"Timing", timing},
    {"Output", output},
    {0},
};

/* Few CPUs count stalls, so these are left out where they would only read "not supported". */
static void add_if_supported(event_list *events, const char *name) {
    event_list trial = {0};
    bool supported = event_list_parse(&trial, name, NULL) && event_narrow_to_user(trial.items) &&
                     event_try(trial.items) == 0;
    event_list_free(&trial);
    if (supported)
        event_list_parse(events, name, NULL);
}

static bool add_defaults(event_list *events, const struct target *target, struct error *error) {
    if (!event_list_parse(events, target->kind == TARGET_CPUS ? "cpu-clock" : "task-clock",
                          error) ||
        !event_list_parse(events, "context-switches,cpu-migrations,page-faults,cycles", error))
        return false;
    if (pmu_has_cores() && permissions_allow_perf_events(NULL)) {
        add_if_supported(events, "stalled-cycles-frontend");
        add_if_supported(events, "stalled-cycles-backend");
    }
    return event_list_parse(events, "instructions,branches,branch-misses", error);
}

bool stat_choose_events(struct stat_settings *settings, const struct target *target,
                        struct error *error) {
    static const char *const details[] = {
        "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
        ("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
         "iTLB-load-misses"),
        "L1-dcache-prefetches,L1-dcache-prefetch-misses",
    };
    event_list *events = &settings->choice.events;
    if (settings->no_events) {
        event_list_free(events);
        return true;
    }
    if (!events->count && !add_defaults(events, target, error))
        return false;
    for (size_t i = 0; i < MIN_OF((size_t)settings->detail, COUNT_OF(details)); i++)
        if (!event_list_parse(events, details[i], error))
            return false;
    if (settings->all_user || settings->all_kernel)
        event_list_confine(events, settings->all_user ? "u" : "k");
    if (settings->one_group)
        event_list_group(events, 0);
    return true;
}
