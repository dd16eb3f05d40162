#include "cli/top.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "cli/table_options.h"

#define DEFAULT_DELAY (2 * SECOND)
#define SHORTEST_DELAY (50 * MILLISECOND)
#define LONGEST_DELAY (3600 * SECOND)

static bool set_delay(void *field, const char *value, struct error *error) {
    const uint64_t *delay = field;
    return option_seconds(field, value, error) &&
           ((*delay >= SHORTEST_DELAY && *delay <= LONGEST_DELAY) ||
            error_usage(error, "'%s' is not between 0.05 and 3600 seconds", value));
}

static bool set_keys(void *field, const char *value, struct error *error) {
    return sort_keys_parse(value, field, error);
}

#define FIELD(name) offsetof(struct top_settings, name)
#define REQUEST(name) FIELD(view.outlook.request.name)

static const struct option options[] = {
    {'d', "delay", "SECONDS", set_delay, FIELD(delay), "between refreshes (default 2)"},
    {'z', "zero", NULL, option_flag, FIELD(zero), "show the last interval alone, without decay"},
    {'E', "entries", "N", option_count, FIELD(entries), "show this many rows"},
    {'s', "sort", "KEY,...", set_keys, REQUEST(keys), SORT_OPTION_HELP},
    {'K', "hide_kernel_symbols|hide-kernel-symbols", NULL, option_flag, FIELD(hide_kernel),
     "show user code only"},
    {'U', "hide_user_symbols|hide-user-symbols", NULL, option_flag, FIELD(hide_user),
     "show the kernel only"},
    {'g', NULL, NULL, option_flag, FIELD(view.unfolds), "unfold the callers of the hottest rows"},
    {0, "children", NULL, option_children, FIELD(view.outlook.request), "rank by total share"},
    {0, "no-children", NULL, option_no_children, FIELD(view.outlook.request),
     "show self shares only"},
    {'n', "show-nr-samples", NULL, option_flag, REQUEST(show_samples), "show numbers of samples"},
    {0, "percent-limit", "PERCENT", option_real, REQUEST(percent_limit), "leave out smaller rows"},
    {'f', "count-filter", "N", option_count, FIELD(view.outlook.least_samples),
     "leave out rows with fewer samples"},
    {0, "inline|lines", NULL, option_flag, FIELD(lines),
     "read debug information, for inlined functions and source lines"},
    {0, "source-dir", "DIR", option_folder, FIELD(view.annotation.source_folders),
     "where annotate also looks for sources"},
    {'M', "disassembler-style", "STYLE", option_att_or_intel, FIELD(view.annotation.intel_syntax),
     "att (default) or intel", .choices = att_or_intel},
    {0, "stdio", NULL, option_flag, FIELD(stdio), "refresh plain text, even on a terminal"},
    {0, "tui", NULL, option_clear, FIELD(stdio)},
    {0, "iterations", "N", option_count, FIELD(iterations), "end after this many refreshes"},
    {0, "duration", "SECONDS", option_seconds, FIELD(duration), "end after this long"},
    {0},
};

/* Stands before the reading commands' filters, to take the place of one of them. */
static const struct option shadowed_filters[] = {
    {0, "time", "RANGE", option_refused, 0, "top shows the last seconds; see --delay and --zero"},
    {0},
};

static const struct option perf_options[] = {
    {'v', "verbose", NULL, option_ignored},
    {0,
     "force|demangle-kernel|ignore-vmlinux|no-bpf-event|namespaces|all-cgroups|show-total-period|"
     "source",
     NULL, option_ignored},
    {0, "proc-map-timeout|num-thread-synthesize|objdump", "VALUE", option_ignored},
    {'k', "vmlinux|kallsyms", "FILE", option_refused, 0, "the running kernel names itself"},
    {'b', "branch-any", NULL, option_refused, 0, "perch does not sample branch stacks"},
    {'j', "branch-filter", "FILTER", option_refused, 0, "perch does not sample branch stacks"},
    {'u', "uid", "USER", option_refused, 0, "name the processes with -p, or their cgroup with -G"},
    {'r', "realtime", "PRIORITY", option_refused, 0, "run perch under chrt"},
    {'D', "dump-symtab", NULL, option_refused, 0, "use nm"},
    {'w', "column-widths", "WIDTHS", option_refused, 0, "columns fit the terminal"},
    {0, "fields", "FIELDS", option_refused, 0, "use --sort"},
    {0, "hierarchy", NULL, option_refused, 0, "use --sort and unfold the rows, or -g"},
    {0, "group", NULL, option_refused, 0, "each event has a table of its own"},
    {0, "max-stack", "N", option_refused, 0, "stacks are kept whole"},
    {0, "ignore-callees", "REGEX", option_refused, 0, "use --hide"},
    {0, "sym-annotate", "SYMBOL", option_refused, 0, "press 'a' on the function"},
    {0, "overwrite", NULL, option_refused, 0, "perch reads its rings as they fill"},
    {0, "switch-on|switch-off", "EVENT", option_refused, 0, "press 'f' to pause"},
    {0},
};

static const struct option_group groups[] = {
    {"Showing", options, 0},
    SAMPLING_GROUPS(FIELD(sampling)),
    {NULL, shadowed_filters, 0},
    {"Filters", filter_options, FIELD(analysis)},
    {"Stacks", stack_options, FIELD(analysis)},
    {NULL, perf_options, 0},
    {0},
};

/* The cost follows the samples of all CPUs together. Primes keep no step with others' timers. */
static uint64_t usual_frequency(const struct target *target) {
    if (target->kind != TARGET_CPUS)
        return 499;
    return target->cpus.count <= 16 ? 47 : 19;
}

static bool resolve_target(struct sampling_settings *sampling, const text_vec *command,
                           struct error *error) {
    struct target_request *wanted = &sampling->wanted;
    wanted->all_cpus |= !command->count && !wanted->processes.count && !wanted->threads.count;
    if (!sampling_settings_resolve(sampling, command, error))
        return false;
    sampling->request.usual_frequency = usual_frequency(&sampling->target);
    return true;
}

/* A bad pattern is to be refused before a command is started. */
static bool check_filters(const struct analysis_settings *settings, struct error *error) {
    struct profile *nothing = profile_new();
    struct analysis *analysis = analysis_new(nothing, settings, error);
    bool good = analysis;
    analysis_free(analysis);
    profile_free(nothing);
    return good;
}

static bool settle(struct top_settings *settings, const text_vec *command, struct error *error) {
    struct outlook *outlook = &settings->view.outlook;
    const struct sort_keys *keys = &outlook->request.keys;
    if (settings->hide_kernel && settings->hide_user)
        return error_usage(error, "-K and -U together would hide everything");
    if (settings->hide_kernel || settings->hide_user)
        zooms_add(&outlook->zooms, (struct zoom){settings->hide_user ? ZOOM_KERNEL : ZOOM_USER});
    outlook->relative = settings->analysis.relative;
    outlook->request.tree = TREE_CALLERS;
    outlook->request.row_limit = (size_t)settings->entries;
    settings->lines |= sort_keys_have(keys, SORT_SRCLINE) || sort_keys_have(keys, SORT_SRCFILE) ||
                       settings->analysis.mine.count;
    settings->view.lacks_lines = !settings->lines;
    return check_filters(&settings->analysis, error) &&
           resolve_target(&settings->sampling, command, error);
}

static int run(const struct command *command, char **words) {
    struct top_settings settings = {.view = {.live = true, .outlook = {DEFAULT_REPORT}},
                                    .delay = DEFAULT_DELAY};
    text_vec operands = {0};
    int status;
    if (command_parse(command, words, &settings, &operands, &status)) {
        struct error error = {0};
        status = settle(&settings, &operands, &error) ? top_run(&settings)
                                                      : print_command_error(&error, operands.count);
    }
    sampling_settings_free(&settings.sampling);
    analysis_settings_free(&settings.analysis);
    outlook_free(&settings.view.outlook);
    vec_free(&settings.view.annotation.source_folders);
    vec_free(&operands);
    return status;
}

const struct command top_command = {
    .name = "top",
    .summary = "show live where the machine, a process or a command spends its time",
    .usage = "[options] [-a | -p PID[,...] | -t TID[,...] | [--] COMMAND [ARGUMENTS]]",
    .description =
        "Samples the whole machine unless told otherwise, and shows the hottest functions of the\n"
        "last seconds, with older samples weighing less. On a terminal, '?' lists the keys.\n"
        "A command is ended when top ends; if it ends first, its exit status is top's.\n",
    .groups = groups,
    .runs_command = true,
    .run = run,
};
