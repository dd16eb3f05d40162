#include "cli/command.h"
#include "cli/reading.h"
#include "view/report_data.h"

struct report_settings {
    struct reading reading;
    struct table_request table;
    int as_csv;
};

static bool set_format(void *field, const char *value, struct error *error) {
    static const char *const formats[] = {"json", "csv", NULL};
    return option_choose(value, formats, field, error);
}

static bool set_keys(void *field, const char *value, struct error *error) {
    return sort_keys_parse(value, field, error);
}

static bool print_report(struct report_settings *settings, const text_vec *operands,
                         struct error *error) {
    struct reading *reading = &settings->reading;
    if (!reading_open(reading, operands, error))
        return false;
    selections_gather(reading->analysis, sort_keys_details(&settings->table.keys),
                      &reading->selections);
    reading_note_damage(reading);
    (settings->as_csv ? write_report_csv : write_report_json)(
        stdout, reading->analysis, &reading->selections, &settings->table);
    return true;
}

static int run_report(const struct command *command, char **words) {
    struct report_settings settings = {.table.keys = DEFAULT_SORT_KEYS};
    struct error error = {0};
    text_vec operands = {0};
    int status = STATUS_DONE;
    if (command_parse(command, words, &settings, &operands, &status) &&
        !print_report(&settings, &operands, &error))
        status = print_error(&error);
    reading_close(&settings.reading);
    vec_free(&operands);
    return status;
}

#define SETTING(member) offsetof(struct report_settings, member)

static const struct option options[] = {
    {'s', "sort", "KEY,...", set_keys, SETTING(table.keys), "what rows are told apart by"},
    {0, "format", "FORMAT", set_format, SETTING(as_csv), "json or csv"},
    {0},
};

static const struct option_group groups[] = {
    {"Options", options}, READING_OPTION_GROUPS(SETTING(reading)), {0}};

const struct command report_command = {
    .name = "report",
    .summary = "show where the time went, as tables and call trees",
    .usage = "[options] [FILE...]",
    .description = "Shows each function's share of a recording, with its 95% interval.\n",
    .groups = groups,
    .run = run_report,
};
