/* The values that completion offers, printed as cli/complete.h describes. */
#ifndef PERCH_CLI_SUGGEST_H
#define PERCH_CLI_SUGGEST_H

#include <stddef.h>

/* The first line, with `length` bytes of `word` as its head. */
void suggest_begin(const char *kind, const char *word, size_t length);
/* Offers `candidate` if it begins with what was typed, and is fit to be put on a terminal. */
void suggest(const char *typed, const char *candidate, const char *meaning);
/* The whole answer for a value that begins at `word[start]`. `value` is its name in an option
 * table, such as "FILE" or "PID[,...]"; `choices`, unless NULL, are offered instead. */
void suggest_value(const char *value, const char *const *choices, const char *word, size_t start);

/* What only the machine can tell. */
void suggest_events(const char *typed);
void suggest_cgroups(const char *typed);

#endif
