/* A command's manual page, from the tables that give its help. */
#include "base/text.h"
#include "cli/command.h"

#include <ctype.h>

static const char *roff_escape(char character) {
    switch (character) {
    case '\\':
        return "\\e";
    case '-':
        return "\\-";
    case '\'':
        return "\\(aq";
    case '"':
        return "\\(dq";
    default:
        return NULL;
    }
}

/* Text that roff shows as it is, and that can be pasted into a shell. */
static void print_text(const char *text) {
    for (const char *next = text; *next; next++) {
        if (*next == '.' && (next == text || next[-1] == '\n'))
            fputs("\\&", stdout);
        if (roff_escape(*next))
            fputs(roff_escape(*next), stdout);
        else
            putchar(*next);
    }
}

static void print_line(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    print_text(text);
    puts(after);
}

static void print_upper(const char *text) {
    for (; *text; text++)
        putchar(toupper((unsigned char)*text));
}

static void print_synopsis(const struct command *command) {
    char *start = xasprintf("perch %s ", command->name);
    string_vec forms = {0};
    text_split(command->usage, '\n', &forms);
    puts(".SH SYNOPSIS");
    vec_each (form, &forms) {
        const char *rest = *form + strspn(*form, " ");
        printf("%s.B perch %s\n", form == forms.items ? "" : ".br\n", command->name);
        print_line("", rest + (text_starts_with(rest, start) ? strlen(start) : 0), "");
    }
    string_vec_free(&forms);
    free(start);
}

static void print_option(const struct option *option) {
    struct buffer spellings = {0};
    option_append_spellings(&spellings, option);
    print_line(".TP\n\\fB", buffer_text(&spellings), option->value ? "\\fR \\c" : "\\fR");
    if (option->value)
        print_line("\\fI", option->value, "\\fR");
    print_line("", option->help, "");
    vec_free(&spellings);
}

static void print_options(const struct option_group *groups) {
    puts(".SH OPTIONS");
    for (const struct option_group *group = groups; group->options; group++) {
        if (group->title && !text_equal(group->title, "Options"))
            print_line(".SS ", group->title, "");
        struct option shown;
        for (const struct option *option = group->options; option->set; option++)
            if (option_is_shown(groups, option, &shown))
                print_option(&shown);
    }
}

static void print_refused(const struct option_group *groups) {
    const char *title = ".SS Refused\n";
    for (const struct option_group *group = groups; group->options; group++) {
        for (const struct option *option = group->options; option->set; option++) {
            if (option->set != option_refused)
                continue;
            struct option bare = {option->letter, option->names, .help = option->help};
            fputs(title, stdout);
            title = "";
            print_option(&bare);
        }
    }
}

static void print_ignored(const struct option_group *groups) {
    struct buffer ignored = {0};
    options_append_ignored(&ignored, groups);
    if (ignored.count)
        print_line(".SS Accepted for perf's sake, with no effect\n", buffer_text(&ignored), "");
    vec_free(&ignored);
}

void command_print_manual(const struct command *command) {
    fputs(".TH PERCH\\-", stdout);
    print_upper(command->name);
    puts(" 1 \"\" \"perch " PERCH_VERSION "\" \"perch manual\"\n.nh\n.ad l");
    printf(".SH NAME\nperch\\-%s", command->name);
    print_line(" \\- ", command->summary, "");
    print_synopsis(command);
    puts(".SH DESCRIPTION");
    print_text(command->description);
    if (command->groups) {
        print_options(command->groups);
        print_ignored(command->groups);
        print_refused(command->groups);
    }
    puts(".SH SEE ALSO\n.BR perch (1)");
}
