#include "view/report.h"
#include "analysis/lookup.h"
#include "base/text.h"
#include "cli/browse.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/reading.h"
#include "cli/table_options.h"
#include "os/terminal.h"

enum report_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };

struct report_settings {
    struct reading reading;
    struct report_request request;
    int format;
    const char *tree_symbol;
    bool chose_keys, chose_tree, stdio, no_pager;
};

/* These setters take all the settings. */

static bool set_keys(void *field, const char *value, struct error *error) {
    struct report_settings *settings = field;
    settings->chose_keys = true;
    return sort_keys_parse(value, &settings->request.keys, error);
}

static bool choose_tree(struct report_settings *settings, enum tree_direction direction,
                        const char *symbol) {
    settings->request.tree = direction;
    settings->tree_symbol = symbol;
    settings->chose_tree = true;
    return true;
}

static bool set_callers(void *field, const char *value, struct error *error) {
    return choose_tree(field, TREE_CALLERS, value);
}

static bool set_callees(void *field, const char *value, struct error *error) {
    return choose_tree(field, TREE_CALLEES, value);
}

/* One part of perf's -g TYPE,THRESHOLD,ORDER. Its "caller" order puts callers first. */
static bool apply_graph_word(struct report_settings *settings, const char *word, bool *has_limit,
                             struct error *error) {
    double number;
    if (text_equal(word, "none"))
        return choose_tree(settings, TREE_NONE, NULL);
    if (text_equal(word, "callee"))
        return !settings->request.tree || choose_tree(settings, TREE_CALLERS, NULL);
    if (text_to_double(word, &number) && number >= 0 && !*has_limit) {
        settings->request.percent_limit = number;
        return *has_limit = true;
    }
    if (text_equal(word, "folded") || text_equal(word, "flat"))
        return error_usage(error, "'%s' is not supported: use 'perch export --format folded'",
                           word);
    return text_equal(word, "caller") || text_equal(word, "graph") ||
           text_equal(word, "function") || text_equal(word, "percent") ||
           text_equal(word, "period") ||
           error_usage(error, "'%s' is not supported: use caller, callee, none or a limit", word);
}

static bool set_graph(void *field, const char *value, struct error *error) {
    string_vec words = {0};
    text_split(value ? value : "", ',', &words);
    bool applied = choose_tree(field, TREE_CALLEES, NULL), has_limit = false;
    vec_each (word, &words)
        applied = applied && apply_graph_word(field, *word, &has_limit, error);
    string_vec_free(&words);
    return applied;
}

static bool is_not_input(const char *word) {
    return !input_is_likely(word);
}

static bool is_graph_value(const char *word) {
    static const char *const starts[] = {"caller", "callee",  "none",  "graph",
                                         "flat",   "fractal", "folded"};
    size_t length = strcspn(word, ",");
    bool known = strspn(word, "0123456789.") == length;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        known |= strlen(starts[i]) == length && text_starts_with(word, starts[i]);
    return known && is_not_input(word);
}

static const char *const formats[] = {
    [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv", NULL};

static bool set_format(void *field, const char *value, struct error *error) {
    return option_choose(value, formats, field, error);
}

static bool set_depth(void *field, const char *value, struct error *error) {
    uint64_t depth = 0;
    bool parsed = option_count(&depth, value, error);
    *(size_t *)field = (size_t)depth;
    return parsed;
}

static bool settle(struct report_settings *settings, struct error *error) {
    struct report_request *request = &settings->request;
    if (request->tree && settings->format == FORMAT_CSV)
        return error_usage(error, "CSV cannot hold a tree: use --format json");
    /* Root frames have no time of their own, so only a tree shows them well. */
    if (settings->reading.settings.by.count && settings->format == FORMAT_TEXT &&
        !settings->chose_tree && !settings->chose_keys && request->order == ORDER_BY_SELF)
        request->tree = TREE_CALLEES;
    request->no_table = request->tree && !settings->chose_keys;
    return true;
}

static void write_report(struct report_settings *settings) {
    struct reading *reading = &settings->reading;
    selections_gather(reading->analysis, report_details(&settings->request, reading->profile),
                      &reading->selections);
    if (settings->format != FORMAT_TEXT || settings->request.no_header)
        reading_note_damage(reading);
    if (settings->format != FORMAT_TEXT) {
        (settings->format == FORMAT_CSV ? write_report_csv : write_report_json)(
            stdout, reading->analysis, &reading->selections, &settings->request);
        return;
    }
    struct page page = page_for(stdout);
    page.out = settings->no_pager ? stdout : pager_open();
    print_report(&page, reading->analysis, &reading->selections, &settings->request);
    pager_close(page.out);
}

static bool report(void *context, const text_vec *operands, struct error *error) {
    struct report_settings *settings = context;
    struct reading *reading = &settings->reading;
    if (!settle(settings, error) || !reading_open(reading, operands, error))
        return false;
    bool *symbols = NULL;
    if (settings->tree_symbol &&
        !(symbols = lookup_symbols(reading->analysis, settings->tree_symbol, error)))
        return false;
    settings->request.tree_symbols = symbols;
    bool wants_text = settings->stdio || settings->no_pager || settings->format != FORMAT_TEXT;
    if (wants_text || !browse_report(reading, &settings->request))
        write_report(settings);
    free(symbols);
    return true;
}

static int run_report(const struct command *command, char **words) {
    struct report_settings settings = {.request = DEFAULT_REPORT};
    int status = reading_run(command, words, &settings, &settings.reading, report);
    vec_free(&settings.request.source_folders);
    return status;
}

#define SETTING(member) offsetof(struct report_settings, member)

static const struct option options[] = {
    {'s', "sort", "KEY,...", set_keys, 0, SORT_OPTION_HELP},
    {'g', "call-graph", "[ORDER]", set_graph, 0,
     "the call tree from the top (caller), the callers of each hot function (callee), or none",
     is_graph_value, .choices = (const char *const[]){"caller", "callee", "none", NULL}},
    {0, "callers", "[SYMBOL]", set_callers, 0, "who calls SYMBOL, or each hot function",
     is_not_input},
    {0, "callees", "SYMBOL", set_callees, 0, "what SYMBOL calls"},
    {'G', "inverted", NULL, set_callees, 0, "the same as -g caller"},
    {0, "depth", "N", set_depth, SETTING(request.tree_depth), "show N levels of a tree"},
    {0, "children", NULL, option_children, SETTING(request), "rank by total share"},
    {0, "no-children", NULL, option_no_children, SETTING(request), "show self shares only"},
    {0, "percent-limit", "PERCENT", option_real, SETTING(request.percent_limit),
     "leave out smaller rows and branches; 0 shows all"},
    {'n', "show-nr-samples", NULL, option_flag, SETTING(request.show_samples),
     "show numbers of samples"},
    {'q', "quiet", NULL, option_flag, SETTING(request.no_header), "leave out the header"},
    {0, "format", "FORMAT", set_format, SETTING(format), "text (default), json or csv",
     .choices = formats},
    {0, "json", NULL, option_refused, 0, "use --format json"},
    {0, "stdio", NULL, option_flag, SETTING(stdio), "print text, even on a terminal"},
    {0, "source-dir", "DIR", option_folder, SETTING(request.source_folders),
     "where the browser's annotate also looks for sources"},
    {0, "tui", NULL, option_clear, SETTING(stdio), "browse, as is the default on a terminal"},
    {0, "no-pager", NULL, option_flag, SETTING(no_pager), "print straight to the terminal"},
    {'v', "verbose", NULL, option_ignored},
    {0, "header", NULL, option_ignored},
    {0, "show-total-period", NULL, option_ignored},
    {0, "show-cpu-utilization", NULL, option_ignored},
    {0, "full-source-path", NULL, option_refused, 0, "--format json gives each row's path"},
    {0, "header-only", NULL, option_refused, 0, "use 'perch info'"},
    {0, "max-stack", "N", option_refused, 0, "stacks are kept whole; --depth limits a tree"},
    {0, "group", NULL, option_refused, 0, "each event has a table of its own"},
    {'t', "field-separator", "SEP", option_refused, 0, "use --format csv"},
    {'F', "fields", "FIELDS", option_refused, 0, "use --sort, or --format csv"},
    {'T', "threads", NULL, option_refused, 0, "use --sort tid"},
    {'D', "dump-raw-trace", NULL, option_refused, 0, "use 'perch script -D'"},
    {'p', "parent", "REGEX", option_refused, 0, "use --focus"},
    {0, "symbol-filter", "TEXT", option_refused, 0, "use --symbols or --focus"},
    {'U', "hide-unresolved", NULL, option_refused, 0, "use --hide '\\+0x'"},
    {'b', "branch-stack", NULL, option_refused, 0, "perch records no branches"},
    {0, "branch-history", NULL, option_refused, 0, "perch records no branches"},
    {0, "mem-mode", NULL, option_refused, 0, "perch records no data addresses"},
    {0, "hierarchy", NULL, option_refused, 0, "use -g with --by"},
    {0},
};

static const struct option_group groups[] = {
    {"Options", options}, READING_OPTION_GROUPS(SETTING(reading)), {0}};

const struct command report_command = {
    .name = "report",
    .summary = "show where the time went, as tables and call trees",
    .usage = "[options] [FILE...]",
    .description =
        "Shows each function's own (self) share of a recording, its share with all that it calls\n"
        "(total), and how much of that was in the kernel (sys). Shares come with 95% intervals.\n",
    .groups = groups,
    .run = run_report,
};
