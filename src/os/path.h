#ifndef PERCH_OS_PATH_H
#define PERCH_OS_PATH_H

#include "base/vec.h"

#include <stdbool.h>
#include <stdio.h>

bool path_exists(const char *path);
bool path_is_folder(const char *path);
/* True also if it is there already. */
bool path_make_folder(const char *path);
/* These give a path for the caller to free, or NULL with errno set. */
char *path_make_temporary_folder(void);
char *path_of_this_program(void);
/* Adds the absolute names that a compiler may have known a folder by: as the shell spells it, and
 * with links resolved. The folder need not exist here. */
void path_add_absolute_names(const char *path, string_vec *names);

/* Opens a file or a pipe for reading bytes; "-" is standard input. NULL with errno set on failure.
 */
FILE *path_open_input(const char *path);
/* Whether it is a regular file, at its start. */
bool stream_is_whole_file(FILE *stream);

#endif
