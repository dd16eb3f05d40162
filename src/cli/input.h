/* Opens what a reading command was pointed at. */
#ifndef PERCH_CLI_INPUT_H
#define PERCH_CLI_INPUT_H

#include "profile/profile.h"

#define DEFAULT_INPUT "perch.data"

/* All of `paths` as one profile; DEFAULT_INPUT if there are none. A path may be a file, a folder of
 * recordings, "-" for standard input, or several of these joined by commas. */
struct profile *input_open(const text_vec *paths, struct error *error);
/* Adds the files that one such path stands for. */
bool input_expand(const char *path, string_vec *files, struct error *error);
/* Whether `word` names a file or a folder, for operands that may also be something else. */
bool input_exists(const char *word);

#endif
