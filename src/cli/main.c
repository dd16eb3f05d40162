#include "base/text.h"
#include "cli/command.h"
#include "cli/complete.h"
#include "os/terminal.h"

#include <errno.h>

extern const struct command record_command, report_command, annotate_command, stat_command,
    top_command, list_command, flame_command, diff_command, script_command, export_command,
    import_command, info_command, ctl_command, doctor_command;

static const struct command *const commands[] = {
    &record_command, &report_command, &annotate_command, &stat_command,   &top_command,
    &list_command,   &flame_command,  &diff_command,     &script_command, &export_command,
    &import_command, &info_command,   &ctl_command,      &doctor_command,
};

static void print_overview(FILE *out) {
    fputs("usage: perch COMMAND [options]\n\n"
          "perch shows where a program spends its time. Start with:\n\n"
          "  perch record -- PROGRAM [ARGUMENTS]\n"
          "  perch report\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    fputs(
        "\n'perch help COMMAND' lists a command's options; 'perch --version' gives the version.\n",
        out);
}

/* Says so if there is none. */
static const struct command *find_command(const char *name) {
    const char *names[COUNT_OF(commands)];
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (text_equal(commands[i]->name, name))
            return commands[i];
        names[i] = commands[i]->name;
    }
    const char *nearest = text_nearest(name, names, COUNT_OF(names));
    if (nearest)
        print_note("unknown command '%s'; did you mean '%s'?", name, nearest);
    else
        print_note("unknown %s '%s' (see 'perch help')", *name == '-' ? "option" : "command", name);
    return NULL;
}

static int run_help(const char *name) {
    if (!name || text_equal(name, "help")) {
        print_overview(stdout);
        return STATUS_DONE;
    }
    const struct command *command = find_command(name);
    if (command)
        command_print_help(command);
    return command ? STATUS_DONE : STATUS_BAD_USAGE;
}

static int run_manual(const char *name) {
    const struct command *command = find_command(name ? name : "");
    if (command)
        command_print_manual(command);
    return command ? STATUS_DONE : STATUS_BAD_USAGE;
}

static int run(char **words) {
    const char *name = words[0];
    if (!name) {
        print_overview(stderr);
        return STATUS_BAD_USAGE;
    }
    if (text_equal(name, "help") || text_equal(name, "--help") || text_equal(name, "-h"))
        return run_help(words[1]);
    if (text_equal(name, "--version") || text_equal(name, "version")) {
        puts("perch " PERCH_VERSION);
        return STATUS_DONE;
    }
    /* These two serve the installation and the shells, and may change with any release. */
    if (text_equal(name, "__manual"))
        return run_manual(words[1]);
    if (text_equal(name, "__complete")) {
        complete_words(commands, COUNT_OF(commands), words + 1);
        return STATUS_DONE;
    }
    const struct command *command = find_command(name);
    return command ? command->run(command, words + 1) : STATUS_BAD_USAGE;
}

int main(int argc, char **argv) {
    int status = run(argv + (argc > 0));
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == STATUS_DONE &&
        !stream_lost_reader(stdout)) {
        print_note("cannot write to standard output: %s", strerror(errno));
        return STATUS_FAILED;
    }
    return status;
}
