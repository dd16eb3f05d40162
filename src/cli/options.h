/* Option tables, which yield the parser, the help, the manual pages and completion. */
#ifndef PERCH_CLI_OPTIONS_H
#define PERCH_CLI_OPTIONS_H

#include "base/buffer.h"
#include "base/error.h"

#include <stdio.h>

/* Stores an option's value (NULL if it has none) in its field. The parser adds the option's name to
 * an error. */
typedef bool option_setter(void *field, const char *value, struct error *error);

struct option {
    char letter;       /* or 0 */
    const char *names; /* "name", or "name|alias|..."; NULL for a letter alone */
    const char *value; /* "FILE" if it needs one, "[FILE]" if it may have one, else NULL */
    option_setter *set;
    size_t offset;    /* of the field in its group's struct */
    const char *help; /* for a refused option, the reason; NULL keeps it out of the help */
    /* For a value that may be left out: whether the next word is that value. NULL never takes it.
     */
    bool (*takes)(const char *word);
    /* The values for a shell to offer, ending in NULL. Without them, the name in `value` decides.
     */
    const char *const *choices;
};

/* A table that ends in a zeroed row, for the struct at `offset` in a command's settings. */
struct option_group {
    const char *title;
    const struct option *options;
    size_t offset;
};

option_setter option_flag;    /* bool: true */
option_setter option_clear;   /* bool: false */
option_setter option_text;    /* const char *: the value, or "" if it was left out */
option_setter option_repeat;  /* text_vec: one entry each time */
option_setter option_list;    /* string_vec: the parts between commas */
option_setter option_folder;  /* text_vec: one entry each time, which must be a folder */
option_setter option_whole;   /* uint64_t, zero or more */
option_setter option_count;   /* uint64_t above zero */
option_setter option_real;    /* double, zero or more */
option_setter option_seconds; /* uint64_t nanoseconds above zero, from seconds */
option_setter option_ignored; /* one of perf's that perch has no need of */
option_setter option_refused; /* one of perf's that perch cannot honour */

/* The index of `value` among `choices`, which end in NULL; the error lists them. */
bool option_choose(const char *value, const char *const *choices, int *index, struct error *error);

/* For a bool: whether the value is the second of two choices. */
bool option_choose_second(const char *value, const char *const *choices, bool *is_second,
                          struct error *error);

/* "text" and "json", and a setter of a bool to whether it is the latter. */
extern const char *const text_or_json[];
option_setter option_text_or_json;
/* "att" and "intel", and a setter of a bool to whether it is the latter. */
extern const char *const att_or_intel[];
option_setter option_att_or_intel;

struct parsed_words {
    text_vec operands; /* followed by a NULL that is not counted */
    bool wants_help;
};

/* `groups` ends in a zeroed row. With `stop_at_operand`, the first operand begins a command whose
 * own options are left alone. */
bool options_parse(const struct option_group *groups, bool stop_at_operand, char **words,
                   void *settings, struct parsed_words *parsed, struct error *error);
/* The option that a letter selects or, without one, the first of `names`; or NULL. */
const struct option *options_find(const struct option_group *groups, char letter,
                                  const char *names);
/* Whether users are told of an option. If so, `shown` is it less the spellings that an earlier
 * group has taken. */
bool option_is_shown(const struct option_group *groups, const struct option *option,
                     struct option *shown);
/* As "-o, --output". */
void option_append_spellings(struct buffer *text, const struct option *option);
/* Those of all options that are accepted with no effect. */
void options_append_ignored(struct buffer *text, const struct option_group *groups);
void options_print_help(const struct option_group *groups, FILE *out);

#endif
