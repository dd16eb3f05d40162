/* What every command shares: its description, parsing, and messages. */
#ifndef PERCH_CLI_COMMAND_H
#define PERCH_CLI_COMMAND_H

#include "cli/options.h"

enum { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_BAD_USAGE = 2 };

struct command {
    const char *name;
    const char *summary;     /* one line for the list of commands */
    const char *usage;       /* what follows "perch NAME" */
    const char *description; /* whole lines */
    const struct option_group *groups;
    bool runs_command; /* its operands are a command line */
    /* For completion: the choices for the first operand, if it has some, and what the operands are
     * otherwise, named as an option's value is. NULL is "FILE". */
    const char *const *verbs;
    const char *operand;
    /* `words` follow the command's name and end in NULL. Returns the exit status. */
    int (*run)(const struct command *command, char **words);
};

/* Fills in `settings` and `operands` (NULL-ended; the caller frees the vector). False if the
 * command has nothing more to do, because help or an error was printed: it then returns `status`.
 */
bool command_parse(const struct command *command, char **words, void *settings, text_vec *operands,
                   int *status);
void command_print_help(const struct command *command);
/* The same as a manual page, in roff. */
void command_print_manual(const struct command *command);

/* One line on standard error, after "perch: ". Foreign names in it are made printable. */
PRINTF_LIKE(1, 2) void print_note(const char *format, ...);
/* Prints the error, and returns the exit status for its kind. */
int print_error(const struct error *error);
/* Likewise; but where the status is a command's own, perch's failure has one apart. */
int print_command_error(const struct error *error, bool has_command);

#endif
