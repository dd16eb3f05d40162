#include "annotate/choice.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/reading.h"
#include "os/terminal.h"
#include "view/annotation.h"

struct annotate_settings {
    struct reading reading;
    struct annotation_settings annotation;
    struct annotation_style style;
    const char *symbol;
    double percent_limit; /* negative unless it was given */
    bool as_json, no_pager;
};

typedef VEC(struct annotation *) annotation_vec;

/* Programs and folders are often named like their hottest function, and recordings have a dot. */
static bool names_recording(const char *word, bool beside_symbol) {
    return text_ends_with(word, ".data") ||
           (input_exists(word) && (beside_symbol || strpbrk(word, "./") || text_equal(word, "-") ||
                                   !input_exists(DEFAULT_INPUT)));
}

static bool take_operands(struct annotate_settings *settings, const text_vec *operands,
                          struct error *error) {
    text_vec *inputs = &settings->reading.inputs;
    bool beside_symbol = settings->symbol || operands->count > 1;
    vec_each (word, operands) {
        if (!inputs->count && names_recording(*word, beside_symbol))
            vec_push(inputs, *word);
        else if (!settings->symbol)
            settings->symbol = *word;
        else
            return error_usage(error, "one function at a time: '%s' or '%s'", settings->symbol,
                               *word);
    }
    return true;
}

static bool check_settings(const struct annotation_settings *settings, struct error *error) {
    return !(settings->no_source && settings->no_assembly) ||
           error_usage(error, "--no-source and --no-asm leave nothing to show");
}

static bool choose(const struct annotate_settings *settings, const struct selection *selection,
                   u32_vec *symbols, struct error *error) {
    const struct analysis *analysis = settings->reading.analysis;
    if (settings->symbol)
        return choose_named(analysis, &selection->cells, settings->symbol, symbols, error);
    double limit = MAX_OF(settings->percent_limit, 0) / 100 * (double)selection->base.weight;
    choose_hottest(analysis, &selection->cells, (uint64_t)limit, symbols);
    return symbols->count || error_set(error, "no function has enough samples to annotate");
}

/* Fails only if nothing at all can be shown, and then for the hottest one's reason. */
static bool build(const struct annotate_settings *settings, struct annotator *annotator,
                  const struct selection *selection, const u32_vec *symbols,
                  annotation_vec *annotations, struct error *error) {
    bool wants_all = settings->symbol || settings->percent_limit >= 0;
    size_t failures = 0;
    vec_each (symbol, symbols) {
        /* The kernel's code is seldom to be had. The hottest function outside it is next best. */
        bool in_kernel =
            analysis_symbol(settings->reading.analysis, *symbol)->kind == SYMBOL_KERNEL;
        if (in_kernel && failures && !wants_all)
            continue;
        struct annotation *annotation =
            annotation_build(annotator, &selection->cells, *symbol, failures ? NULL : error);
        if (annotation)
            vec_push(annotations, annotation);
        failures += !annotation;
        if (!wants_all && (annotation || !in_kernel))
            break;
    }
    if (failures && annotations->count)
        print_note("%s", error->message);
    return annotations->count;
}

static void print_text(const struct annotate_settings *settings, const struct selection *selection,
                       const annotation_vec *annotations) {
    const struct analysis *analysis = settings->reading.analysis;
    struct page page = page_for(stdout);
    page.out = settings->no_pager ? stdout : pager_open();
    vec_each (annotation, annotations) {
        if (annotation > annotations->items)
            fputc('\n', page.out);
        print_annotation(&page, analysis, selection, *annotation, &settings->style);
    }
    pager_close(page.out);
}

static void print_json(const struct annotate_settings *settings, const struct selection *selection,
                       const annotation_vec *annotations) {
    struct json json = {stdout};
    json_open_object(&json, NULL, JSON_LINES);
    json_string(&json, "event", selection->event->name);
    json_number(&json, "samples", cost_samples(&selection->base, selection->event), 3);
    json_open_array(&json, "functions", JSON_LINES);
    vec_each (annotation, annotations)
        write_annotation_json(&json, settings->reading.analysis, selection, *annotation,
                              &settings->style);
    json_close(&json);
    json_close(&json);
}

static bool annotate(const struct annotate_settings *settings, const struct selection *selection,
                     struct error *error) {
    struct annotator *annotator = annotator_new(settings->reading.analysis, &settings->annotation);
    u32_vec symbols = {0};
    annotation_vec annotations = {0};
    bool done = choose(settings, selection, &symbols, error) &&
                build(settings, annotator, selection, &symbols, &annotations, error);
    if (done)
        (settings->as_json ? print_json : print_text)(settings, selection, &annotations);
    vec_each (annotation, &annotations)
        annotation_free(*annotation);
    vec_free(&annotations);
    vec_free(&symbols);
    annotator_free(annotator);
    return done;
}

static bool open_and_annotate(void *context, const text_vec *operands, struct error *error) {
    struct annotate_settings *settings = context;
    if (!take_operands(settings, operands, error) ||
        !check_settings(&settings->annotation, error) ||
        !reading_open(&settings->reading, NULL, error))
        return false;
    const struct selection *selection = reading_select_one(&settings->reading, 0, error);
    return selection && annotate(settings, selection, error);
}

static int run_annotate(const struct command *command, char **words) {
    struct annotate_settings settings = {.percent_limit = -1};
    int status = reading_run(command, words, &settings, &settings.reading, open_and_annotate);
    vec_free(&settings.annotation.source_folders);
    return status;
}

static const char *const percent_types[] = {"local-period", "global-period", NULL};

static bool set_percent_type(void *field, const char *value, struct error *error) {
    return option_choose_second(value, percent_types, field, error);
}

#define SETTING(member) offsetof(struct annotate_settings, member)

static const struct option options[] = {
    {'s', "symbol", "NAME", option_text, SETTING(symbol), "the function (default: the hottest)"},
    {0, "percent-limit", "PERCENT", option_real, SETTING(percent_limit),
     "every function with at least this share, hottest first"},
    {0, "source-dir", "DIR", option_folder, SETTING(annotation.source_folders),
     "also look for sources here, by the ends of their paths"},
    {0, "prefix", "DIR", option_text, SETTING(annotation.prefix), "put this before sources' paths"},
    {0, "prefix-strip", "N", option_whole, SETTING(annotation.prefix_strip),
     "with --prefix, drop the first N folders of those paths"},
    {0, "no-source", NULL, option_flag, SETTING(annotation.no_source), "assembly alone"},
    {0, "source", NULL, option_clear, SETTING(annotation.no_source)},
    {0, "no-asm", NULL, option_flag, SETTING(annotation.no_assembly),
     "source alone, in its own order"},
    {0, "summary", NULL, option_flag, SETTING(style.summary_only),
     "only the sampled lines, hottest first"},
    {'M', "disassembler-style", "STYLE", option_att_or_intel, SETTING(annotation.intel_syntax),
     "att (default) or intel", .choices = att_or_intel},
    {0, "asm-raw", NULL, option_flag, SETTING(style.show_bytes), "show instructions' bytes"},
    {'n', "show-nr-samples", NULL, option_flag, SETTING(style.show_samples),
     "show numbers of samples"},
    {'P', "full-paths", NULL, option_flag, SETTING(style.full_paths),
     "show whole paths in the summary"},
    {0, "percent-type", "TYPE", set_percent_type, SETTING(style.global_shares),
     "local-period: shares of the function (default); global-period: of the recording",
     .choices = percent_types},
    {0, "format", "FORMAT", option_text_or_json, SETTING(as_json), "text (default) or json",
     .choices = text_or_json},
    {0, "no-pager", NULL, option_flag, SETTING(no_pager), "print straight to the terminal"},
    {0, "stdio|stdio2", NULL, option_ignored},
    {'l', "print-line", NULL, option_ignored},
    {'q', "quiet", NULL, option_ignored},
    {'v', "verbose", NULL, option_ignored},
    {'m', "modules", NULL, option_ignored},
    {0, "skip-missing", NULL, option_ignored},
    {0, "objdump", "PATH", option_refused, 0, "perch disassembles with Capstone"},
    {0, "group", NULL, option_refused, 0, "one event is shown at a time; see --event"},
    {0, "show-total-period", NULL, option_refused, 0, "see --show-nr-samples"},
    {0},
};

static const struct option_group groups[] = {
    {"Options", options}, READING_OPTION_GROUPS(SETTING(reading)), {0}};

const struct command annotate_command = {
    .name = "annotate",
    .summary = "show a function's source and assembly, with a share for each line",
    .usage = "[options] [FILE] [SYMBOL]",
    .description = "Shows where in a function its samples fell: the hottest lines first, then its\n"
                   "source and instructions. Inlined code stands under its own file.\n",
    .groups = groups,
    .run = run_annotate,
};
