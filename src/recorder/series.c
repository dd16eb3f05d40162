#include "recorder/series.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/file_facts.h"
#include "os/output.h"
#include "os/path.h"

#include <ctype.h>
#include <errno.h>

#define STAMP_PATTERN "00000000T000000.000Z"

struct piece {
    struct output *output;
    char *path; /* once it is finished */
};

struct series {
    char *prefix;
    uint64_t keep;
    string_vec pieces;
    VEC(struct piece) open;
    uint64_t last_stamp; /* in milliseconds */
    bool published;
};

static bool is_piece_ending(const char *text) {
    for (const char *wanted = "." STAMP_PATTERN; *wanted; wanted++, text++)
        if (*wanted == '0' ? !isdigit((unsigned char)*text) : *text != *wanted)
            return false;
    return !*text || text_equal(text, PIECE_UNFINISHED);
}

size_t series_prefix_length(const char *path) {
    size_t length = strlen(path), ending = strlen("." STAMP_PATTERN);
    ending += text_ends_with(path, PIECE_UNFINISHED) ? strlen(PIECE_UNFINISHED) : 0;
    return length > ending && is_piece_ending(path + length - ending) ? length - ending : 0;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void series_list(const char *prefix, string_vec *paths) {
    const char *stem = path_basename(prefix);
    char *folder = stem == prefix ? xstrdup(".") : xstrndup(prefix, (size_t)(stem - prefix));
    string_vec names = {0};
    file_list_folder(folder, &names);
    vec_sort(&names, compare_paths);
    vec_each (name, &names)
        if (text_starts_with(*name, stem) && is_piece_ending(*name + strlen(stem)))
            vec_push(paths, xasprintf("%s%s", prefix, *name + strlen(stem)));
    string_vec_free(&names);
    free(folder);
}

static bool ends_in_separator(const char *path) {
    return *path && !*path_basename(path);
}

static char *prefix_in_folder(const char *folder, const char *host) {
    char *prefix = xasprintf("%s%s%s", folder, ends_in_separator(folder) ? "" : "/",
                             *host && *host != '.' ? host : "perch");
    for (char *next = prefix + strlen(folder) + !ends_in_separator(folder); *next; next++)
        if (!isalnum((unsigned char)*next) && !strchr(".-", *next))
            *next = '_';
    return prefix;
}

struct series *series_open(const char *path, const char *host, uint64_t keep, struct error *error) {
    if (ends_in_separator(path) && !path_make_folder(path)) {
        error_fill(error, errno, false, "cannot make the folder %s", path);
        return NULL;
    }
    struct series *series = xcalloc(1, sizeof *series);
    series->prefix = path_is_folder(path) ? prefix_in_folder(path, host) : xstrdup(path);
    series->keep = keep;
    series_list(series->prefix, &series->pieces);
    return series;
}

/* On a full disk, pieces with nothing in them would later push out real ones. */
static void remove_if_empty(const char *path) {
    char *unfinished = xasprintf("%s" PIECE_UNFINISHED, path);
    if (!file_facts_at(unfinished).size)
        remove(unfinished);
    free(unfinished);
}

void series_free(struct series *series) {
    if (!series)
        return;
    vec_each (piece, &series->open) {
        output_abandon(piece->output);
        remove_if_empty(piece->path);
        free(piece->path);
    }
    vec_free(&series->open);
    string_vec_free(&series->pieces);
    free(series->prefix);
    free(series);
}

const char *series_last_piece(const struct series *series) {
    return series->pieces.count ? vec_last(&series->pieces) : NULL;
}

/* Names go forward even if the clock is set back, so that none is used twice. */
static char *next_path(struct series *series) {
    series->last_stamp = MAX_OF(clock_wall() / MILLISECOND, series->last_stamp + 1);
    struct tm parts = clock_calendar(series->last_stamp * MILLISECOND);
    char stamp[sizeof STAMP_PATTERN];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%S", &parts);
    return xasprintf("%s.%s.%03uZ", series->prefix, stamp, (unsigned)(series->last_stamp % 1000));
}

FILE *series_begin_piece(struct series *series, struct error *error) {
    char *path = next_path(series), *unfinished = xasprintf("%s" PIECE_UNFINISHED, path);
    struct output *output = output_open(unfinished, OUTPUT_RECORDING, error);
    free(unfinished);
    if (!output || (series->published && !output_publish(output, error))) {
        output_abandon(output);
        free(path);
        return NULL;
    }
    vec_push(&series->open, (struct piece){output, path});
    return output_stream(output);
}

bool series_publish(struct series *series, struct error *error) {
    series->published = true;
    if (!path_is_folder(series->prefix) && !output_keep_previous(series->prefix, error))
        return false;
    vec_each (piece, &series->open)
        if (!output_publish(piece->output, error))
            return false;
    return true;
}

/* One that cannot be removed is an error, or the disk would fill in silence. */
static bool prune(struct series *series, struct error *error) {
    string_vec *pieces = &series->pieces;
    size_t removed = 0;
    bool pruned = true;
    while (pruned && series->keep && pieces->count - removed > series->keep) {
        char *path = pieces->items[removed];
        pruned = remove(path) == 0 || errno == ENOENT ||
                 error_system(error, errno, "cannot remove %s", path);
        if (pruned)
            free(pieces->items[removed++]);
    }
    vec_remove(pieces, 0, removed);
    return pruned;
}

/* Without a limit nothing is removed, so only the latest need be remembered. */
static void remember(struct series *series, char *path) {
    if (!series->keep)
        string_vec_free(&series->pieces);
    vec_push(&series->pieces, path);
}

bool series_end_piece(struct series *series, struct error *error) {
    struct piece piece = series->open.items[0];
    vec_remove(&series->open, 0, 1);
    char *unfinished = xasprintf("%s" PIECE_UNFINISHED, piece.path);
    bool ended = output_close(piece.output, error) &&
                 (rename(unfinished, piece.path) == 0 ||
                  error_system(error, errno, "cannot write %s", piece.path));
    free(unfinished);
    remember(series, piece.path);
    return ended && prune(series, error);
}
