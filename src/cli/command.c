#include "cli/command.h"

#include "base/text.h"
#include "os/child.h"

void command_print_help(const struct command *command) {
    printf("usage: perch %s %s\n\n%s", command->name, command->usage, command->description);
    options_print_help(command->groups, stdout);
}

static int print_option_error(const struct command *command, const struct error *error) {
    if (!error->bad_usage)
        return print_command_error(error, command->runs_command);
    print_note("%s (see 'perch help %s')", error->message, command->name);
    return STATUS_BAD_USAGE;
}

bool command_parse(const struct command *command, char **words, void *settings, text_vec *operands,
                   int *status) {
    struct parsed_words parsed = {0};
    struct error error = {0};
    if (!options_parse(command->groups, command->runs_command, words, settings, &parsed, &error)) {
        *status = print_option_error(command, &error);
    } else if (parsed.wants_help) {
        command_print_help(command);
        *status = STATUS_DONE;
    } else {
        *operands = parsed.operands;
        return true;
    }
    vec_free(&parsed.operands);
    return false;
}

void print_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    struct buffer line = {0};
    buffer_append_printable(&line, text);
    fprintf(stderr, "perch: %s\n", buffer_text(&line));
    vec_free(&line);
    free(text);
}

int print_error(const struct error *error) {
    print_note("%s", error->message);
    return error->bad_usage ? STATUS_BAD_USAGE : STATUS_FAILED;
}

int print_command_error(const struct error *error, bool has_command) {
    int status = print_error(error);
    return has_command && status == STATUS_FAILED ? STATUS_PERCH_FAILED : status;
}
