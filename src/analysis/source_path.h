/* Paths of source files, which debug information spells in many ways. */
#ifndef PERCH_ANALYSIS_SOURCE_PATH_H
#define PERCH_ANALYSIS_SOURCE_PATH_H

#include "base/intern.h"

#include <stdbool.h>

/* Zeroed at first. */
struct source_paths {
    struct intern_table tidy;
    struct map by_address;
};

/* `path` with "." and ".." resolved in its text. Equal results have one address, and last as long
 * as `paths`. `path` must not change or end before that. */
const char *source_path_tidy(struct source_paths *paths, const char *path);
void source_paths_free(struct source_paths *paths);

bool source_path_is_under(const char *path, const char *folder);

#endif
