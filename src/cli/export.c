#include "cli/command.h"
#include "cli/reading.h"
#include "os/output.h"
#include "view/folded.h"

struct export_settings {
    struct reading reading;
    int format, weight;
    const char *output;
};

static bool set_format(void *field, const char *value, struct error *error) {
    static const char *const formats[] = {"folded", NULL};
    return option_choose(value, formats, field, error);
}

static bool set_weight(void *field, const char *value, struct error *error) {
    static const char *const weights[] = {
        [WEIGHT_SAMPLES] = "samples", [WEIGHT_PERIOD] = "period", NULL};
    return option_choose(value, weights, field, error);
}

static bool export_profile(struct export_settings *settings, struct error *error) {
    const struct selection *selection = reading_select_one(&settings->reading, 0, error);
    struct output *output =
        selection ? output_open(settings->output, OUTPUT_DOCUMENT, error) : NULL;
    if (!output)
        return false;
    write_folded(output_stream(output), settings->reading.analysis, selection, settings->weight);
    return output_close(output, error);
}

static int run_export(const struct command *command, char **words) {
    struct export_settings settings = {.output = "-"};
    struct error error = {0};
    text_vec operands = {0};
    int status = STATUS_DONE;
    if (command_parse(command, words, &settings, &operands, &status) &&
        !(reading_open(&settings.reading, &operands, &error) && export_profile(&settings, &error)))
        status = print_error(&error);
    reading_close(&settings.reading);
    vec_free(&operands);
    return status;
}

#define SETTING(member) offsetof(struct export_settings, member)

static const struct option options[] = {
    {0, "format", "FORMAT", set_format, SETTING(format), "folded (default)"},
    {'o', "output", "FILE", option_text, SETTING(output),
     "where to write (default: standard output)"},
    {0, "weight", "KIND", set_weight, SETTING(weight),
     "what folded stacks count: samples (default), or period for the event's own unit"},
    {0},
};

static const struct option_group groups[] = {
    {"Options", options}, READING_OPTION_GROUPS(SETTING(reading)), {0}};

const struct command export_command = {
    .name = "export",
    .summary = "write a recording in another tool's format",
    .usage = "[--format FORMAT] [-o FILE] [options] [FILE...]",
    .description = "Writes the samples that the filters keep, for other tools to read.\n",
    .groups = groups,
    .run = run_export,
};
