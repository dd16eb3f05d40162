/* The files of a rotated recording: PREFIX.20260131T235959.123Z, by the time at which each began.
 * One that is being written, or was when its recorder died, has PIECE_UNFINISHED after that. */
#ifndef PERCH_RECORDER_SERIES_H
#define PERCH_RECORDER_SERIES_H

#include "base/error.h"
#include "base/vec.h"

#include <stdio.h>

#define PIECE_UNFINISHED ".part"

/* The length of the prefix in a piece's path; 0 for any other path. */
size_t series_prefix_length(const char *path);
/* Adds the paths of the pieces that are there, oldest first. */
void series_list(const char *prefix, string_vec *paths);

struct series;

/* `path` is the prefix; or a folder, or a name that ends in a slash, in which the prefix is `host`.
 * Pieces of an earlier run are part of the series. The newest `keep` finished ones stay; 0 is all.
 */
struct series *series_open(const char *path, const char *host, uint64_t keep, struct error *error);
/* Removes a piece that was never published. Accepts NULL. */
void series_free(struct series *series);

/* The path of the newest piece that is not open; NULL if there is none. */
const char *series_last_piece(const struct series *series);

/* Begins a piece, in a stream that stays the series'. At most two are open at a time. */
FILE *series_begin_piece(struct series *series, struct error *error);
/* Lets readers see the open pieces. A recording that is named like the prefix becomes PREFIX.old,
 * or they would take that. */
bool series_publish(struct series *series, struct error *error);
/* Closes the older open piece, and removes those that are now too many. */
bool series_end_piece(struct series *series, struct error *error);

#endif
