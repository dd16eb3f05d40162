#include "view/info.h"
#include "cli/command.h"
#include "cli/reading.h"

struct info_settings {
    struct reading reading;
    bool as_json;
};

static bool print_info(void *context, const text_vec *operands, struct error *error) {
    struct info_settings *settings = context;
    struct reading *reading = &settings->reading;
    if (!reading_open(reading, operands, error))
        return false;
    selections_gather(reading->analysis, DETAIL_THREAD, &reading->selections);
    (settings->as_json ? write_info_json : write_info_text)(stdout, reading->analysis,
                                                            &reading->selections);
    return true;
}

static int run_info(const struct command *command, char **words) {
    struct info_settings settings = {0};
    return reading_run(command, words, &settings, &settings.reading, print_info);
}

static const struct option options[] = {
    {0, "format", "FORMAT", option_text_or_json, offsetof(struct info_settings, as_json),
     "text (default) or json", .choices = text_or_json},
    {0},
};

static const struct option_group groups[] = {
    {"Options", options}, READING_OPTION_GROUPS(offsetof(struct info_settings, reading)), {0}};

const struct command info_command = {
    .name = "info",
    .summary = "show what a recording holds, and how far to trust it",
    .usage = "[--format text|json] [options] [FILE...]",
    .description =
        "Shows how a recording was made, what it holds, and what was lost or not seen.\n",
    .groups = groups,
    .run = run_info,
};
