#include "base/text.h"
#include "cli/options.h"

enum { HELP_COLUMN = 30, HELP_WIDTH = 100 };

static void append_spellings(struct buffer *line, const struct option *option) {
    const char *separator = "";
    if (option->letter) {
        buffer_printf(line, "-%c", option->letter);
        separator = ", ";
    }
    string_vec names = {0};
    text_split(option->names ? option->names : "", '|', &names);
    vec_each (name, &names) {
        buffer_printf(line, "%s--%s", separator, *name);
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
    append_spellings(&line, option);
    if (option->value)
        buffer_printf(&line, " %s", option->value);
    if (line.count + 2 > HELP_COLUMN)
        fprintf(out, "%s\n%*s", buffer_text(&line), HELP_COLUMN, "");
    else
        fprintf(out, "%-*s", HELP_COLUMN, buffer_text(&line));
    print_wrapped(option->help, HELP_COLUMN, HELP_COLUMN, out);
    vec_free(&line);
}

static void print_brief_list(const struct option_group *groups, option_setter *kind,
                             const char *title, FILE *out) {
    struct buffer list = {0};
    for (const struct option_group *group = groups; group->options; group++) {
        for (const struct option *option = group->options; option->set; option++) {
            if (option->set == kind) {
                buffer_append_text(&list, list.count ? ", " : "");
                append_spellings(&list, option);
            }
        }
    }
    if (list.count) {
        fprintf(out, "\n%s:\n  ", title);
        print_wrapped(buffer_text(&list), 2, 2, out);
    }
    vec_free(&list);
}

/* Where groups share a spelling, the first has it, and the help leaves it out of the others. */
static void print_own_spellings(const struct option_group *groups, const struct option *option,
                                FILE *out) {
    struct option shown = *option;
    if (option->letter && options_find(groups, option->letter, NULL) != option)
        shown.letter = 0;
    if (option->names && options_find(groups, 0, option->names) != option)
        shown.names = NULL;
    if (shown.letter || shown.names)
        print_option(&shown, out);
}

void options_print_help(const struct option_group *groups, FILE *out) {
    if (!groups)
        return;
    for (const struct option_group *group = groups; group->options; group++) {
        if (group->title)
            fprintf(out, "\n%s:\n", group->title);
        for (const struct option *option = group->options; option->set; option++)
            if (option->help && option->set != option_ignored && option->set != option_refused)
                print_own_spellings(groups, option, out);
    }
    print_brief_list(groups, option_ignored, "Accepted for perf's sake, with no effect", out);
}
