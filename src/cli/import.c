#include "import/import.h"

#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "os/file.h"
#include "os/output.h"
#include "os/terminal.h"
#include "view/number.h"

#include <errno.h>

struct import_settings {
    struct import_options options;
    text_vec inputs;
    const char *output;
    bool quiet;
};

static bool save(FILE *recording, const char *path, struct error *error) {
    struct output *output = output_open(path, OUTPUT_RECORDING, error);
    if (!output)
        return false;
    if (file_copy_stream(recording, output_stream(output)))
        return output_close(output, error);
    error_fill(error, errno, false, "cannot read the recording back");
    output_abandon(output);
    return false;
}

static void count_sample(void *context, const struct profile_sample *sample) {
    *(uint64_t *)context += sample->observations;
}

/* Takes over `recording`. */
static bool summarise(FILE *recording, const struct import_settings *settings,
                      struct error *error) {
    struct profile *profile = profile_new();
    if (!profile_add(profile, recording, settings->inputs.items[0], error)) {
        profile_free(profile);
        return false;
    }
    uint64_t samples = 0;
    profile_scan(profile, count_sample, &samples);
    vec_each (line, &profile->damage)
        print_note("%s", *line);
    vec_each (line, &profile->notes)
        if (!settings->quiet)
            print_note("%s", *line);
    if (!settings->quiet)
        print_note("wrote %s sample%s to %s (%s)", format_count((double)samples).text,
                   samples == 1 ? "" : "s",
                   text_equal(settings->output, "-") ? "standard output" : settings->output,
                   format_bytes((double)profile->size).text);
    profile_free(profile);
    return true;
}

static bool import_file(const struct import_settings *settings, struct error *error) {
    if (settings->inputs.count != 1)
        return error_usage(error, "import takes one file, or - for standard input");
    if (text_equal(settings->output, "-") && stream_is_terminal(stdout))
        return error_usage(error, "a recording is not text: redirect standard output");
    FILE *recording = input_open_recording(settings->inputs.items[0], &settings->options, error);
    if (!recording)
        return false;
    if (save(recording, settings->output, error))
        return summarise(recording, settings, error);
    fclose(recording);
    return false;
}

static int run_import(const struct command *command, char **words) {
    struct import_settings settings = {.output = DEFAULT_INPUT};
    struct error error = {0};
    text_vec operands = {0};
    int status = STATUS_DONE;
    if (command_parse(command, words, &settings, &operands, &status)) {
        vec_each (operand, &operands)
            vec_push(&settings.inputs, *operand);
        if (!import_file(&settings, &error))
            status = print_error(&error);
    }
    vec_free(&settings.inputs);
    vec_free(&operands);
    return status;
}

#define SETTING(member) offsetof(struct import_settings, member)

static const struct option options[] = {
    {'i', "input", "FILE", option_repeat, SETTING(inputs), "the file, in place of the argument"},
    {'o', "output", "FILE", option_text, SETTING(output),
     "where to write (default: " DEFAULT_INPUT "; the one before is kept as FILE.old)"},
    {0, "image", "ELF_OR_MAP", option_text, SETTING(options.image),
     "for a firmware capture, the ELF file or linker map that names its addresses"},
    {'q', "quiet", NULL, option_flag, SETTING(quiet), "print no summary"},
    {0},
};

static const struct option_group groups[] = {{"Options", options}, {0}};

const struct command import_command = {
    .name = "import",
    .summary = "turn another tool's profile into a recording",
    .usage = "FILE [--image ELF_OR_MAP] [-o FILE]",
    .description =
        "Recognises perf.data, pprof, folded stacks and firmware captures by their content. "
        "Reading\n"
        "commands take the first three as they are; a recording is smaller, opens at once, and\n"
        "keeps its names when the binaries are rebuilt or left behind.\n",
    .groups = groups,
    .run = run_import,
};
