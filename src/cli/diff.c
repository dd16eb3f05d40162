#include "view/diff.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/diff_runs.h"
#include "cli/input.h"
#include "cli/reading.h"
#include "cli/sampling_options.h"
#include "recorder/series.h"
#include "view/flame/flame.h"

#include <math.h>

enum { STATUS_GREW = 3, DEFAULT_RUNS = 5 };

struct diff_settings {
    struct reading reading; /* for its options only: each run is opened by itself */
    struct runs_request runs;
    double fail_above; /* NAN if not given */
    bool as_json;
    const char *html;
    bool of_shares, as_measured, all_rows;

    struct recorded_runs recorded;
    run_vec sides[SIDE_COUNT];
    struct output *page;
    bool grew;
};

static bool list_files(struct diff_settings *settings, const text_vec *operands,
                       struct error *error) {
    text_vec *given = &settings->reading.inputs;
    vec_each (operand, operands)
        vec_push(given, *operand);
    if (!given->count && !input_exists(DEFAULT_INPUT ".old"))
        return error_usage(
            error, "give two recordings, BEFORE and AFTER, or --before and --after commands");
    if (!given->count) {
        vec_push(given, DEFAULT_INPUT ".old");
        vec_push(given, DEFAULT_INPUT);
    }
    if (given->count != SIDE_COUNT)
        return error_usage(error, "give two recordings, BEFORE and AFTER; join several of one side "
                                  "with commas");
    return input_expand(given->items[BEFORE], &settings->recorded.files[BEFORE], error) &&
           input_expand(given->items[AFTER], &settings->recorded.files[AFTER], error);
}

static bool can_read_twice(const struct diff_settings *settings, struct error *error) {
    for (enum side side = BEFORE; side < SIDE_COUNT; side++)
        vec_each (file, &settings->recorded.files[side])
            if (input_is_stream(*file))
                return error_usage(error, "--html reads its inputs twice, so '%s' must be a file",
                                   *file);
    return true;
}

static bool get_files(struct diff_settings *settings, const text_vec *operands,
                      struct error *error) {
    struct runs_request *runs = &settings->runs;
    if (!runs->count && !runs->commands[BEFORE] && !runs->commands[AFTER]) {
        if (runs->folder || runs->frequency || runs->event || runs->sampler || runs->wall)
            return error_usage(error,
                               "the options for recording need --before and --after commands");
        return list_files(settings, operands, error) &&
               (!settings->html || can_read_twice(settings, error));
    }
    if (!runs->commands[BEFORE] || !runs->commands[AFTER])
        return error_usage(error, "to record runs, give both --before and --after");
    if (operands->count || settings->reading.inputs.count)
        return error_usage(error,
                           "give either recordings or commands; quote a command of several words");
    runs->count = runs->count ? runs->count : DEFAULT_RUNS;
    return runs_record(runs, &settings->recorded, error);
}

/* Each sampler has its own name for CPU time, and a modifier leaves an event the same. */
static bool is_comparable(const struct profile_event *a, const struct profile_event *b) {
    if (a->unit != b->unit || (a->flags ^ b->flags) & EVENT_WALL)
        return false;
    return a->unit == UNIT_NANOSECONDS || text_equal(a->name, b->name) ||
           event_name_is_short_for(a->name, b->name) || event_name_is_short_for(b->name, a->name);
}

static const struct selection *choose_event(struct reading *reading, const struct run *first,
                                            struct error *error) {
    if (!first)
        return reading_select_one(reading, 0, error);
    selections_gather(reading->analysis, 0, &reading->selections);
    vec_each (selection, &reading->selections)
        if (text_equal(selection->event->name, first->event.name) &&
            is_comparable(selection->event, &first->event))
            return selection;
    vec_each (selection, &reading->selections)
        if (is_comparable(selection->event, &first->event))
            return selection;
    error_fill(error, 0, false, "it has no event to compare with %s%s", first->event.name,
               first->event.flags & EVENT_WALL ? " (real time)" : "");
    return NULL;
}

static void note_doubts(const char *file, const struct run *run, const struct run *first) {
    double lost = (double)run->event.tallies[TALLY_LOST];
    if (percent_of(lost, lost + (double)run->total.observations) >= 1)
        print_note("%s lost %.0f samples, so its functions look cheaper than they were", file,
                   lost);
    if (first && (first->event.flags ^ run->event.flags) & EVENT_USER_ONLY)
        print_note("%s: the kernel was sampled in only some of the recordings", file);
}

static bool add_run(struct diff_settings *settings, enum side side, char *const *files,
                    size_t count, struct error *error) {
    const char *file = files[0];
    const struct run *first = settings->sides[BEFORE].count ? settings->sides[BEFORE].items : NULL;
    struct reading reading = {.profile = input_open_files(files, count, error)};
    if (!reading.profile)
        return false;
    reading.analysis = analysis_new(reading.profile, &settings->reading.settings, error);
    const struct selection *selection =
        reading.analysis ? choose_event(&reading, first, error) : NULL;
    if (selection) {
        if (first)
            reading_note_damage(&reading);
        struct run run = run_from(reading.analysis, selection);
        note_doubts(file, &run, first);
        vec_push(&settings->sides[side], run);
    }
    reading_close(&reading);
    return selection || error_prefix(error, "%s", file);
}

/* The pieces of a series are one run: each is as long as the next, however fast the program is. */
static size_t count_files_of_run(char *const *files, size_t left) {
    size_t prefix = series_prefix_length(files[0]), count = 1;
    while (prefix && count < left && series_prefix_length(files[count]) == prefix &&
           !strncmp(files[0], files[count], prefix))
        count++;
    return count;
}

static bool add_runs(struct diff_settings *settings, enum side side, struct error *error) {
    const string_vec *files = &settings->recorded.files[side];
    for (size_t done = 0, count; done < files->count; done += count) {
        count = count_files_of_run(files->items + done, files->count - done);
        if (!add_run(settings, side, files->items + done, count, error))
            return false;
    }
    return true;
}

static size_t count_runs_of(const run_vec *runs, const struct profile_event *event) {
    size_t count = 0;
    vec_each (run, runs)
        count += text_equal(run->event.name, event->name) && run->event.period == event->period &&
                 run->event.flags == event->flags;
    return count;
}

/* The graph needs whole stacks, which runs do not keep, so a side is read again as one profile. */
static bool open_side(struct diff_settings *settings, enum side side, struct reading *reading,
                      struct flame_side *opened, struct error *error) {
    const run_vec *runs = &settings->sides[side];
    if (runs->count > 1 && settings->reading.settings.times.count)
        return error_usage(error, "--html with --time needs one recording a side");
    vec_each (file, &settings->recorded.files[side])
        vec_push(&reading->inputs, *file);
    if (!(reading->profile = input_open(&reading->inputs, error)) ||
        !(reading->analysis = analysis_new(reading->profile, &settings->reading.settings, error)))
        return false;
    *opened = (struct flame_side){reading->analysis, choose_event(reading, runs->items, error),
                                  runs->count};
    return opened->selection &&
           (count_runs_of(runs, opened->selection->event) == runs->count ||
            error_set(error,
                      "--html needs the recordings of a side to have the same event and rate"));
}

static bool write_page(struct diff_settings *settings, const struct comparison *comparison,
                       struct error *error) {
    struct reading readings[SIDE_COUNT] = {0};
    struct flame_side sides[SIDE_COUNT];
    bool written = open_side(settings, BEFORE, &readings[BEFORE], &sides[BEFORE], error) &&
                   open_side(settings, AFTER, &readings[AFTER], &sides[AFTER], error);
    if (written) {
        write_flame_diff(output_stream(settings->page), sides, comparison);
        written = output_close(settings->page, error);
        settings->page = NULL;
    }
    reading_close(&readings[BEFORE]);
    reading_close(&readings[AFTER]);
    return written;
}

static void judge(struct diff_settings *settings, const struct comparison *comparison) {
    settings->grew =
        comparison->total.significant && comparison->percent_low > settings->fail_above;
    if (settings->grew)
        print_note("the total grew by at least %.1f%%, more than the %g%% allowed",
                   comparison->percent_low, settings->fail_above);
}

static void print_comparison(const struct diff_settings *settings,
                             const struct comparison *comparison) {
    const struct profile_event *event = &settings->sides[BEFORE].items[0].event;
    struct page page = page_for(stdout);
    if (settings->as_json)
        write_diff_json(stdout, comparison, event);
    else
        print_diff(&page, comparison, event, settings->all_rows);
    fflush(stdout);
}

static bool diff(void *context, const text_vec *operands, struct error *error) {
    struct diff_settings *settings = context;
    /* Before the runs, so that a bad path does not waste them. */
    if (settings->html && !(settings->page = reading_open_output(settings->html, error)))
        return false;
    if (!get_files(settings, operands, error) || !add_runs(settings, BEFORE, error) ||
        !add_runs(settings, AFTER, error))
        return false;
    enum row_measure measure = settings->of_shares     ? ROWS_OF_SHARES
                               : settings->as_measured ? ROWS_AS_MEASURED
                                                       : ROWS_STEADIED;
    struct comparison comparison = compare_runs(settings->sides, measure);
    if (!settings->html || !text_equal(settings->html, "-"))
        print_comparison(settings, &comparison);
    bool done = !settings->html || write_page(settings, &comparison, error);
    if (done)
        judge(settings, &comparison);
    comparison_free(&comparison);
    return done;
}

static int run_diff(const struct command *command, char **words) {
    struct diff_settings settings = {.fail_above = NAN};
    int status = reading_run(command, words, &settings, &settings.reading, diff);
    output_abandon(settings.page);
    recorded_runs_free(&settings.recorded);
    runs_free(&settings.sides[BEFORE]);
    runs_free(&settings.sides[AFTER]);
    return status == STATUS_DONE && settings.grew ? STATUS_GREW : status;
}

static bool set_percent(void *field, const char *value, struct error *error) {
    char *number = xstrndup(value, strlen(value) - text_ends_with(value, "%"));
    bool parsed = option_real(field, number, error);
    free(number);
    return parsed;
}

#define SETTING(member) offsetof(struct diff_settings, member)

static const struct option options[] = {
    {0, "shares", NULL, option_flag, SETTING(of_shares),
     "compare functions' percentages, not their cost"},
    {0, "as-measured", NULL, option_flag, SETTING(as_measured),
     "do not correct rows for runs that were slow throughout"},
    {0, "all", NULL, option_flag, SETTING(all_rows), "show every function"},
    {0, "fail-above", "PERCENT", set_percent, SETTING(fail_above),
     "exit with 3 if the total grew by more than this beyond doubt"},
    {0, "html", "FILE", option_text, SETTING(html), "also write a differential flame graph"},
    {0, "format", "FORMAT", option_text_or_json, SETTING(as_json), "text (default) or json",
     .choices = text_or_json},
    {'C', NULL, "NAME,...", option_list, SETTING(reading.settings.comms),
     "as in perf diff, the same as --comms"},
    {0, "stdio", NULL, option_ignored},
    {'v', "verbose", NULL, option_ignored},
    {'q', "quiet", NULL, option_ignored},
    {'c', "compute", "METHOD", option_refused, 0,
     "rows show the change in cost, or with --shares in share"},
    {'s', "sort", "KEY,...", option_refused, 0, "rows are functions"},
    {'b', "baseline-only", NULL, option_refused, 0, "new functions are part of a change"},
    {'t', "field-separator", "SEP", option_refused, 0, "use --format json"},
    {0},
};

static const struct option run_options[] = {
    {0, "runs", "N", option_count, SETTING(runs.count), "record each command N times (default: 5)"},
    {0, "before", "COMMAND", option_text, SETTING(runs.commands[BEFORE]),
     "a shell command; its standard output is discarded"},
    {0, "after", "COMMAND", option_text, SETTING(runs.commands[AFTER]), "likewise"},
    {0, "save", "DIR", option_text, SETTING(runs.folder), "keep the recordings in DIR"},
    {'F', "freq", "HZ", option_text, SETTING(runs.frequency), "as for record"},
    {'e', NULL, "EVENT", option_text, SETTING(runs.event), "as for record"},
    {0, "wall", NULL, option_flag, SETTING(runs.wall), "as for record"},
    {0, "sampler", "NAME", option_text, SETTING(runs.sampler), "as for record",
     .choices = sampler_names},
    {0},
};

static const struct option_group groups[] = {{"Options", options},
                                             {"Recording the runs", run_options},
                                             READING_OPTION_GROUPS(SETTING(reading)),
                                             {0}};

const struct command diff_command = {
    .name = "diff",
    .summary = "compare recordings: is it faster, and where?",
    .usage = "[options] BEFORE AFTER\n"
             "       perch diff [options] [--runs N] --before COMMAND --after COMMAND",
    .description =
        "Shows the change in total cost and in each function's own, and flags what is beyond "
        "doubt.\n"
        "A side may be several recordings, joined by commas or in a folder; their spread then "
        "counts\n"
        "too. With no operands, it compares " DEFAULT_INPUT ".old with " DEFAULT_INPUT ".\n",
    .groups = groups,
    .run = run_diff,
};
