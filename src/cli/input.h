/* Opens what a reading command was pointed at. */
#ifndef PERCH_CLI_INPUT_H
#define PERCH_CLI_INPUT_H

#include "import/importer.h"
#include "profile/profile.h"

#define DEFAULT_INPUT "perch.data"

/* All of `paths` as one profile; DEFAULT_INPUT if there are none. A path may be a file, a folder of
 * recordings, the prefix of a series, "-" for standard input, or several of these joined by commas.
 */
struct profile *input_open(const text_vec *paths, struct error *error);
/* The same for files that input_expand gave. */
struct profile *input_open_files(char *const *files, size_t count, struct error *error);
/* One file, or "-", as a recording at its start; another tool's profile is imported. */
FILE *input_open_recording(const char *path, const struct import_options *options,
                           struct error *error);
/* Adds the files that one such path stands for. */
bool input_expand(const char *path, string_vec *files, struct error *error);
/* For a word that may also be a function's name: whether it is meant as an input. A program or a
 * folder that is named like a function is not. */
bool input_is_likely(const char *word);
bool input_exists(const char *word);
/* Whether it is a regular file in perch's own format. */
bool input_is_recording(const char *path);
/* Whether it is standard input, a pipe or a device, which can be read only once. */
bool input_is_stream(const char *path);

#endif
