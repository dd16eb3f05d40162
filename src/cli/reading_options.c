#include "analysis/source_path.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/reading.h"
#include "os/path.h"

#include <math.h>

/* Calls `set` for each part between any of `separators`. */
static bool set_each(void *field, const char *list, const char *separators, option_setter *set,
                     struct error *error) {
    bool parsed = list[strspn(list, separators)] || error_usage(error, "the list is empty");
    while (parsed && *(list += strspn(list, separators))) {
        char *part = xstrndup(list, strcspn(list, separators));
        parsed = set(field, part, error);
        list += strlen(part);
        free(part);
    }
    return parsed;
}

static bool add_number_range(void *field, const char *text, struct error *error) {
    char *first_text = xstrndup(text, strcspn(text, "-"));
    const char *dash = strchr(text, '-');
    uint64_t first = 0, last = 0;
    bool parsed = text_to_u64(first_text, &first) && text_to_u64(dash ? dash + 1 : text, &last) &&
                  first <= last && last <= UINT32_MAX;
    free(first_text);
    if (!parsed)
        return error_usage(error, "'%s' is not a number, or a range such as 0-3", text);
    vec_push((number_range_vec *)field, (struct number_range){(uint32_t)first, (uint32_t)last});
    return true;
}

static bool set_numbers(void *field, const char *value, struct error *error) {
    return set_each(field, value, ", \n", add_number_range, error);
}

/* The whole value is a name too, since C++ names and thread names may have commas. */
static bool set_names(void *field, const char *value, struct error *error) {
    if (strchr(value, ','))
        vec_push((string_vec *)field, xstrdup(value));
    return option_list(field, value, error);
}

/* Steps over a number and `suffix`, if they are there. */
static bool take_amount(const char **text, const char *suffix, double *amount) {
    char *digits = xstrndup(*text, strspn(*text, "0123456789."));
    const char *rest = *text + strlen(digits);
    bool taken = text_to_double(digits, amount) && text_starts_with(rest, suffix);
    if (taken)
        *text = rest + strlen(suffix);
    free(digits);
    return taken;
}

static bool take_sign(const char **text, char sign) {
    bool taken = **text == sign;
    *text += taken;
    return taken;
}

/* "10%-50%", "10%/2" for the second tenth, or "10%" for the first. */
static bool parse_percent_range(const char *text, struct time_range *range) {
    double first, slice = 1;
    range->in_percent = true;
    if (!take_amount(&text, "%", &first))
        return false;
    if (take_sign(&text, '-')) {
        range->start = first;
        return take_amount(&text, "%", &range->end) && !*text && range->end <= 100;
    }
    if (take_sign(&text, '/') && (!take_amount(&text, "", &slice) || slice < 1))
        return false;
    range->start = first * (slice - 1);
    range->end = first * slice;
    return !*text && range->start < 100;
}

static bool parse_seconds_range(const char *text, struct time_range *range) {
    range->end = INFINITY;
    if (*text != ',' && !take_amount(&text, "", &range->start))
        return false;
    if (take_sign(&text, ',') && *text && !take_amount(&text, "", &range->end))
        return false;
    return !*text;
}

static bool add_time_range(void *field, const char *text, struct error *error) {
    struct time_range range = {0};
    if (!(strchr(text, '%') ? parse_percent_range : parse_seconds_range)(text, &range))
        return error_usage(error, "'%s' is not START,END in seconds, or a range such as 10%%-50%%",
                           text);
    if (range.start >= range.end)
        return error_usage(error, "'%s' does not end after it starts", text);
    vec_push((time_range_vec *)field, range);
    return true;
}

static bool set_times(void *field, const char *value, struct error *error) {
    return set_each(field, value, strchr(value, '%') ? ", " : " ", add_time_range, error);
}

static bool add_state(void *field, const char *name, struct error *error) {
    const char *names[STATE_COUNT + 1] = {0};
    for (int state = 0; state < STATE_COUNT; state++)
        names[state] = thread_state_name(state);
    int state;
    if (!option_choose(name, names, &state, error))
        return false;
    *(uint32_t *)field |= 1u << state;
    return true;
}

static bool set_states(void *field, const char *value, struct error *error) {
    return set_each(field, value, ",", add_state, error);
}

static const char *const root_names[] = {[ROOT_PROCESS] = "process",
                                         [ROOT_THREAD] = "thread",
                                         [ROOT_STATE] = "state",
                                         [ROOT_HOST] = "host",
                                         NULL};

static bool add_root(void *field, const char *name, struct error *error) {
    struct root_frames *by = field;
    int root;
    if (!option_choose(name, root_names, &root, error))
        return false;
    for (size_t i = 0; i < by->count; i++)
        if (by->items[i] == (enum root_frame)root)
            return true;
    by->items[by->count++] = root;
    return true;
}

static bool set_roots(void *field, const char *value, struct error *error) {
    return set_each(field, value, ",", add_root, error);
}

static bool set_mine(void *field, const char *value, struct error *error) {
    string_vec names = {0};
    struct source_paths paths = {0};
    path_add_absolute_names(value ? value : ".", &names);
    vec_each (name, &names)
        vec_push((string_vec *)field, xstrdup(source_path_tidy(&paths, *name)));
    source_paths_free(&paths);
    string_vec_free(&names);
    return true;
}

/* A folder that is not here may be where the program was built; a file is the recording. */
static bool may_be_folder(const char *word) {
    return path_is_folder(word) || (*word == '/' && !input_exists(word));
}

static const char *const percentages[] = {"absolute", "relative", NULL};

static bool set_percentage(void *field, const char *value, struct error *error) {
    return option_choose_second(value, percentages, field, error);
}

#define SELF_CONTAINED "a recording holds its own names"

const struct option input_options[] = {
    {'i', "input", "FILE", option_repeat, offsetof(struct reading, inputs),
     "the recording (default: " DEFAULT_INPUT "); several files or a folder are read as one, and - "
     "is standard input"},
    {'f', "force", NULL, option_ignored},
    {0, "demangle", NULL, option_ignored},
    {'k', "vmlinux", "FILE", option_refused, 0, SELF_CONTAINED},
    {0, "kallsyms", "FILE", option_refused, 0, SELF_CONTAINED},
    {0, "symfs", "DIR", option_refused, 0, SELF_CONTAINED},
    {0, "no-demangle", NULL, option_refused, 0,
     "recordings hold demangled names; see --full-names"},
    {0},
};

#define SETTING(member) offsetof(struct analysis_settings, member)

const struct option filter_options[] = {
    {0, "pid", "PID,...", set_numbers, SETTING(pids), "keep these processes"},
    {0, "tid", "TID,...", set_numbers, SETTING(tids), "keep these threads"},
    {'c', "comms", "NAME,...", set_names, SETTING(comms), "keep threads with these names"},
    {'d', "dsos", "MODULE,...", set_names, SETTING(dsos), "keep samples whose leaf is in these"},
    {'S', "symbols", "NAME,...", set_names, SETTING(symbols),
     "keep samples whose leaf is one of these"},
    {'C', "cpu", "CPUS", set_numbers, SETTING(cpus), "keep these CPUs, such as 0,2-3"},
    {0, "time", "START,END", set_times, SETTING(times),
     "keep these seconds from the start (either may be left out), or a part such as 10%-50%"},
    {0, "event", "NAME", option_text, SETTING(event), "keep this event, by name or by number"},
    {0, "state", "STATE,...", set_states, SETTING(states),
     "keep running, runnable or waiting time"},
    {0, "no-idle", NULL, option_flag, SETTING(no_idle),
     "drop idle CPUs, and threads that never ran"},
    {0, "focus", "REGEX", option_repeat, SETTING(focus), "keep stacks through a matching function"},
    {0, "ignore", "REGEX", option_repeat, SETTING(ignore),
     "drop stacks through a matching function"},
    {0, "percentage", "KIND", set_percentage, SETTING(relative),
     "absolute: shares of the whole event (default); relative: of what the filters keep",
     .choices = percentages},
    {0},
};

const struct option stack_options[] = {
    {0, "hide", "REGEX", option_repeat, SETTING(hide),
     "drop matching frames; their time goes to the caller"},
    {0, "hide-interpreter", NULL, option_flag, SETTING(hide_interpreter),
     "drop a runtime's own frames between those of a script"},
    {0, "no-inline", NULL, option_flag, SETTING(no_inline),
     "give inlined functions' time to the real function"},
    {0, "inline", NULL, option_clear, SETTING(no_inline), "show inlined functions (default)"},
    {0, "fold-kernel", NULL, option_flag, SETTING(fold_kernel),
     "give time in the kernel to the function that entered it"},
    {0, "mine", "[DIR]", set_mine, SETTING(mine),
     "give time to the nearest frame with source under DIR (default: the current folder)",
     may_be_folder},
    {0, "by", "KIND,...", set_roots, SETTING(by),
     "add the host, process, thread or state as a root frame", .choices = root_names},
    {0, "full-names", NULL, option_flag, SETTING(full_names),
     "show names with parameters and template arguments"},
    {0},
};
