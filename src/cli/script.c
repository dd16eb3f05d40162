#include "view/script.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "os/terminal.h"

struct script_settings {
    struct reading reading;
    struct script_request request;
    bool dump, header, no_pager;
};

/* In the order of their bits. */
static const char *const field_names[] = {"comm",   "pid",    "tid",   "cpu",     "time",
                                          "period", "event",  "trace", "state",   "ip",
                                          "sym",    "symoff", "dso",   "srcline", NULL};

static bool apply_field(struct field_choice *choice, const char *word, struct error *error) {
    bool has_sign = *word == '+' || *word == '-';
    int bit;
    if (!option_choose(word + has_sign, field_names, &bit, error))
        return false;
    if (!has_sign && choice->removed != ~0u)
        *choice = (struct field_choice){.removed = ~0u};
    choice->added = *word == '-' ? choice->added & ~(1u << bit) : choice->added | 1u << bit;
    choice->removed |= 1u << bit;
    return true;
}

static bool apply_fields(struct field_choice *choice, const char *list, struct error *error) {
    string_vec words = {0};
    bool applied = option_list(&words, list, error);
    vec_each (word, &words)
        applied = applied && apply_field(choice, *word, error);
    string_vec_free(&words);
    return applied;
}

static bool set_fields(void *field, const char *value, struct error *error) {
    struct script_request *request = field;
    const char *colon = strchr(value, ':');
    if (!colon)
        return apply_fields(&request->tracepoint_fields, value, error) &&
               apply_fields(&request->other_fields, value, error);
    if (text_starts_with(value, "trace:"))
        return apply_fields(&request->tracepoint_fields, colon + 1, error);
    if (text_starts_with(value, "sw:") || text_starts_with(value, "hw:"))
        return apply_fields(&request->other_fields, colon + 1, error);
    return error_usage(error, "the type before ':' must be trace, sw or hw");
}

static bool set_since_first(void *field, const char *value, struct error *error) {
    *(enum script_clock *)field = CLOCK_SINCE_FIRST;
    return true;
}

static bool set_since_previous(void *field, const char *value, struct error *error) {
    *(enum script_clock *)field = CLOCK_SINCE_PREVIOUS;
    return true;
}

static struct trace_fields *open_trace_fields(const struct profile *profile) {
    bool needed = false;
    vec_each (event, &profile->events)
        needed |= *event->format != '\0';
    struct error error = {0};
    struct trace_fields *fields = needed ? trace_fields_new(profile, &error) : NULL;
    if (needed && !fields)
        print_note("tracepoint fields are left out: %s", error.message);
    return fields;
}

static bool script(void *context, const text_vec *operands, struct error *error) {
    struct script_settings *settings = context;
    struct reading *reading = &settings->reading;
    if (!reading_open(reading, operands, error))
        return false;
    struct trace_fields *fields = settings->dump ? NULL : open_trace_fields(reading->profile);
    FILE *out = settings->no_pager ? stdout : pager_open();
    if (settings->header)
        print_script_header(out, reading->profile);
    if (settings->dump)
        print_dump(out, reading->profile);
    else
        print_script(out, reading->analysis, fields, &settings->request);
    pager_close(out);
    trace_fields_free(fields);
    reading_note_damage(reading);
    return true;
}

static int run_script(const struct command *command, char **words) {
    struct script_settings settings = {0};
    return reading_run(command, words, &settings, &settings.reading, script);
}

#define SETTING(member) offsetof(struct script_settings, member)
#define NO_SCRIPTS "perch runs no scripts: pipe its text, or use 'perch export'"
#define NO_RECORDS "recordings keep samples only"

static const struct option options[] = {
    {'F', "fields", "FIELD,...", set_fields, SETTING(request),
     "of comm, pid, tid, cpu, time, period, event, trace, state, ip, sym, symoff, dso and srcline; "
     "+FIELD adds to the usual ones, and -FIELD takes away",
     .choices = field_names},
    {'G', "hide-call-graph", NULL, option_flag, SETTING(request.leaf_only),
     "one line for each sample, with its leaf"},
    {0, "max-stack", "N", option_count, SETTING(request.max_stack), "show N frames from the leaf"},
    {0, "ns", NULL, option_flag, SETTING(request.nanoseconds), "show times to the nanosecond"},
    {0, "reltime", NULL, set_since_first, SETTING(request.clock),
     "show times from the first sample"},
    {0, "deltatime", NULL, set_since_previous, SETTING(request.clock),
     "show times from the sample before"},
    {0, "full-source-path", NULL, option_flag, SETTING(request.full_source_paths),
     "show whole paths in srcline"},
    {0, "header", NULL, option_flag, SETTING(header), "begin with comments on the recording"},
    {'D', "dump-raw-trace", NULL, option_flag, SETTING(dump), "show every record of the file"},
    {0, "no-pager", NULL, option_flag, SETTING(no_pager), "print straight to the terminal"},
    {'v', "verbose", NULL, option_ignored},
    {'a', "all-cpus", NULL, option_ignored},
    {0, "demangle-kernel", NULL, option_ignored},
    {0, "show-kernel-path", NULL, option_ignored},
    {0, "header-only", NULL, option_refused, 0, "use 'perch info'"},
    {0, "show-lost-events", NULL, option_refused, 0, "'perch info' counts them"},
    {0, "show-mmap-events", NULL, option_refused, 0, NO_RECORDS},
    {0, "show-task-events", NULL, option_refused, 0, NO_RECORDS},
    {0, "show-switch-events", NULL, option_refused, 0, "record with --wall instead"},
    {'s', "script", "NAME", option_refused, 0, NO_SCRIPTS},
    {'g', "gen-script", "LANG", option_refused, 0, NO_SCRIPTS},
    {'l', "list", NULL, option_refused, 0, NO_SCRIPTS},
    {0, "itrace", "[OPTIONS]", option_refused, 0, "perch records no instruction traces"},
    {0},
};

static const struct option_group groups[] = {
    {"Options", options}, READING_OPTION_GROUPS(SETTING(reading)), {0}};

const struct command script_command = {
    .name = "script",
    .summary = "print every sample, as perf script does",
    .usage = "[options] [FILE...]",
    .description = "Prints each sample with its stack, leaf first, in order of time.\n",
    .groups = groups,
    .run = run_script,
};
