#include "base/text.h"
#include "cli/options.h"

enum { HELP_COLUMN = 30, HELP_WIDTH = 100 };

void option_append_spellings(struct buffer *text, const struct option *option) {
    const char *separator = "";
    if (option->letter) {
        buffer_printf(text, "-%c", option->letter);
        separator = ", ";
    }
    string_vec names = {0};
    text_split(option->names ? option->names : "", '|', &names);
    vec_each (name, &names) {
        buffer_printf(text, "%s--%s", separator, *name);
        separator = ", ";
    }
    string_vec_free(&names);
}

/* Prints words from `column` on, going on in later lines at `indent`. */
static void print_wrapped(const char *text, int column, int indent, FILE *out) {
    for (bool first = true; *text; first = false) {
        int length = (int)strcspn(text, " ");
        if (!first && column + 1 + length > HELP_WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        else if (!first)
            column += fprintf(out, " ");
        column += fprintf(out, "%.*s", length, text);
        text += length + strspn(text + length, " ");
    }
    fputc('\n', out);
}

static void print_option(const struct option *option, FILE *out) {
    struct buffer line = {0};
    buffer_append_text(&line, option->letter ? "  " : "      ");
    option_append_spellings(&line, option);
    if (option->value)
        buffer_printf(&line, " %s", option->value);
    if (line.count + 2 > HELP_COLUMN)
        fprintf(out, "%s\n%*s", buffer_text(&line), HELP_COLUMN, "");
    else
        fprintf(out, "%-*s", HELP_COLUMN, buffer_text(&line));
    print_wrapped(option->help, HELP_COLUMN, HELP_COLUMN, out);
    vec_free(&line);
}

void options_append_ignored(struct buffer *text, const struct option_group *groups) {
    const char *separator = "";
    for (const struct option_group *group = groups; group && group->options; group++) {
        for (const struct option *option = group->options; option->set; option++) {
            if (option->set == option_ignored) {
                buffer_append_text(text, separator);
                option_append_spellings(text, option);
                separator = ", ";
            }
        }
    }
}

bool option_is_shown(const struct option_group *groups, const struct option *option,
                     struct option *shown) {
    if (!option->help || option->set == option_ignored || option->set == option_refused)
        return false;
    *shown = *option;
    if (option->letter && options_find(groups, option->letter, NULL) != option)
        shown->letter = 0;
    if (option->names && options_find(groups, 0, option->names) != option)
        shown->names = NULL;
    return shown->letter || shown->names;
}

void options_print_help(const struct option_group *groups, FILE *out) {
    for (const struct option_group *group = groups; group && group->options; group++) {
        if (group->title)
            fprintf(out, "\n%s:\n", group->title);
        struct option shown;
        for (const struct option *option = group->options; option->set; option++)
            if (option_is_shown(groups, option, &shown))
                print_option(&shown, out);
    }
    struct buffer ignored = {0};
    options_append_ignored(&ignored, groups);
    if (ignored.count) {
        fputs("\nAccepted for perf's sake, with no effect:\n  ", out);
        print_wrapped(buffer_text(&ignored), 2, 2, out);
    }
    vec_free(&ignored);
}
