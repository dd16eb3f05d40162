#include "view/export.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "os/output.h"
#include "os/terminal.h"

enum export_format { FORMAT_FOLDED, FORMAT_PPROF, FORMAT_SPEEDSCOPE };
enum { NOT_CHOSEN = -1 };

struct export_settings {
    struct reading reading;
    int format, weight;
    const char *output;
    bool merge_threads;
};

static const char *const formats[] = {
    [FORMAT_FOLDED] = "folded", [FORMAT_PPROF] = "pprof", [FORMAT_SPEEDSCOPE] = "speedscope", NULL};

static bool set_format(void *field, const char *value, struct error *error) {
    return option_choose(value, formats, field, error);
}

static const char *const weights[] = {
    [WEIGHT_SAMPLES] = "samples", [WEIGHT_PERIOD] = "period", NULL};

static bool set_weight(void *field, const char *value, struct error *error) {
    return option_choose(value, weights, field, error);
}

static enum export_format format_by_name(const char *path) {
    if (text_ends_with(path, ".pprof") || text_ends_with(path, ".pb.gz"))
        return FORMAT_PPROF;
    return text_ends_with(path, ".json") ? FORMAT_SPEEDSCOPE : FORMAT_FOLDED;
}

static bool write_export(const struct export_settings *settings, const struct selection *selection,
                         FILE *out, struct error *error) {
    const struct analysis *analysis = settings->reading.analysis;
    if (settings->format == FORMAT_FOLDED) {
        write_folded(out, analysis, selection, settings->weight);
        return true;
    }
    if (settings->format == FORMAT_SPEEDSCOPE) {
        write_speedscope(out, analysis, selection, settings->weight, settings->merge_threads);
        return true;
    }
    if (stream_is_terminal(out))
        return error_usage(error, "pprof is a binary format: name a file with -o, or redirect it");
    struct buffer bytes = {0};
    bool encoded = append_pprof(&bytes, analysis, selection, &(struct pprof_style){0}, error);
    if (encoded)
        fwrite(bytes.items, 1, bytes.count, out);
    vec_free(&bytes);
    return encoded;
}

static bool export_profile(void *context, const text_vec *operands, struct error *error) {
    struct export_settings *settings = context;
    if (settings->format == NOT_CHOSEN)
        settings->format = format_by_name(settings->output);
    if (settings->weight == NOT_CHOSEN)
        settings->weight = settings->format == FORMAT_FOLDED ? WEIGHT_SAMPLES : WEIGHT_PERIOD;
    if (!reading_open(&settings->reading, operands, error))
        return false;
    unsigned details =
        settings->format == FORMAT_FOLDED || settings->merge_threads ? 0 : DETAIL_THREAD;
    const struct selection *selection = reading_select_one(&settings->reading, details, error);
    struct output *output = selection ? reading_open_output(settings->output, error) : NULL;
    if (output && write_export(settings, selection, output_stream(output), error))
        return output_close(output, error);
    output_abandon(output);
    return false;
}

static int run_export(const struct command *command, char **words) {
    struct export_settings settings = {.format = NOT_CHOSEN, .weight = NOT_CHOSEN, .output = "-"};
    return reading_run(command, words, &settings, &settings.reading, export_profile);
}

#define SETTING(member) offsetof(struct export_settings, member)

static const struct option options[] = {
    {0, "format", "FORMAT", set_format, SETTING(format),
     "folded, pprof or speedscope (default: by the output's ending, else folded)",
     .choices = formats},
    {'o', "output", "FILE", option_text, SETTING(output),
     "where to write (default: standard output)"},
    {0, "weight", "KIND", set_weight, SETTING(weight),
     "samples (folded's default), or period for the event's own unit (speedscope's)",
     .choices = weights},
    {0, "merge-threads", NULL, option_flag, SETTING(merge_threads), "do not tell threads apart"},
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
