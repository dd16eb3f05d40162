#include "cli/input.h"

#include "base/text.h"
#include "import/import.h"
#include "os/file.h"
#include "os/file_facts.h"
#include "os/path.h"
#include "os/terminal.h"
#include "profile/format.h"
#include "recorder/series.h"

#include <errno.h>
#include <unistd.h>

static bool is_there(const char *word) {
    return text_equal(word, "-") || path_exists(word);
}

bool input_exists(const char *word) {
    if (is_there(word))
        return true;
    string_vec pieces = {0};
    series_list(word, &pieces);
    bool is_series = pieces.count;
    string_vec_free(&pieces);
    return is_series;
}

bool input_is_recording(const char *path) {
    int fd = file_open_regular(path);
    FILE *file = fd >= 0 ? fdopen(fd, "rb") : NULL;
    char magic[FORMAT_MAGIC_SIZE];
    bool matches =
        file && fread(magic, sizeof magic, 1, file) && !memcmp(magic, FORMAT_MAGIC, sizeof magic);
    if (file)
        fclose(file);
    return matches;
}

bool input_is_stream(const char *path) {
    if (text_equal(path, "-"))
        return true;
    int fd = file_open_regular(path);
    if (fd >= 0)
        close(fd);
    return fd < 0 && errno == EINVAL;
}

bool input_is_likely(const char *word) {
    return input_is_recording(word) || (strpbrk(word, ".-" PATH_SEPARATORS) && input_exists(word));
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A recording that another replaced is not part of the same run, and a hidden one is on its way. */
static bool add_folder(const char *folder, string_vec *files, struct error *error) {
    string_vec names = {0};
    size_t before = files->count;
    if (!file_list_folder(folder, &names))
        return error_system(error, errno, "cannot read %s", folder);
    vec_sort(&names, compare_names);
    vec_each (name, &names) {
        char *path = xasprintf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", *name);
        if (**name != '.' && !text_ends_with(path, ".old") &&
            (series_prefix_length(path) || input_is_recording(path)))
            vec_push(files, path);
        else
            free(path);
    }
    string_vec_free(&names);
    return files->count > before || error_set(error, "the folder %s holds no recordings", folder);
}

static bool add_path(const char *path, string_vec *files, struct error *error) {
    if (path_is_folder(path))
        return add_folder(path, files, error);
    size_t before = files->count;
    if (!is_there(path) && series_prefix_length(path))
        return error_system(error, ENOENT, "cannot open %s", path);
    if (!is_there(path))
        series_list(path, files);
    if (files->count == before)
        vec_push(files, xstrdup(path));
    return true;
}

bool input_expand(const char *path, string_vec *files, struct error *error) {
    string_vec parts = {0};
    if (!input_exists(path))
        text_split(path, ',', &parts);
    if (!parts.count)
        vec_push(&parts, xstrdup(path));
    bool expanded = true;
    vec_each (part, &parts)
        expanded = expanded && add_path(*part, files, error);
    string_vec_free(&parts);
    return expanded;
}

/* Readers go through a file more than once, which a pipe does not allow. Closes `stream`. */
static FILE *copy_to_scratch(FILE *stream, const char *name, struct error *error) {
    FILE *copy = file_open_scratch(error);
    if (copy && (!file_copy_stream(stream, copy) || ferror(copy) || !file_seek(copy, 0))) {
        error_fill(error, errno, false, "cannot read %s", name);
        fclose(copy);
        copy = NULL;
    }
    fclose(stream);
    return copy;
}

static const char *name_of(const char *path) {
    return text_equal(path, "-") ? "standard input" : path;
}

FILE *input_open_recording(const char *path, const struct import_options *options,
                           struct error *error) {
    const char *name = name_of(path);
    FILE *file = path_open_input(path);
    if (!file) {
        error_fill(error, errno, false, "cannot open %s", name);
        return NULL;
    }
    if (stream_is_terminal(file)) {
        fclose(file);
        error_fill(error, 0, false, "%s is a terminal, not a recording", name);
        return NULL;
    }
    if (!stream_is_whole_file(file))
        file = copy_to_scratch(file, name, error);
    return file ? import_as_recording(file, name, options, error) : NULL;
}

static bool add_file(struct profile *profile, const char *path, struct error *error) {
    FILE *file = input_open_recording(path, &(struct import_options){0}, error);
    return file && profile_add(profile, file, name_of(path), error);
}

/* Its recorder may be running: a piece may have been finished or removed since it was listed, or
 * have nothing in it yet. */
static bool add_piece(struct profile *profile, const char *path, struct error *error) {
    bool unfinished = text_ends_with(path, PIECE_UNFINISHED);
    FILE *file = path_open_input(path);
    if (!file && errno == ENOENT && unfinished) {
        char *finished = xstrndup(path, strlen(path) - strlen(PIECE_UNFINISHED));
        file = path_open_input(finished);
        free(finished);
    }
    if (!file)
        return errno == ENOENT || error_system(error, errno, "cannot open %s", path);
    if (!unfinished || file_facts_of(fileno(file)).size)
        return profile_add(profile, file, path, error);
    fclose(file);
    return true;
}

struct profile *input_open_files(char *const *files, size_t count, struct error *error) {
    enum { FEW_FILES = 200 };
    if (count > FEW_FILES)
        file_raise_open_limit();
    struct profile *profile = profile_new();
    for (size_t i = 0; i < count; i++) {
        if (!(series_prefix_length(files[i]) ? add_piece : add_file)(profile, files[i], error)) {
            profile_free(profile);
            return NULL;
        }
    }
    profile_align_clocks(profile);
    return profile;
}

static bool check_default_input(struct error *error) {
    if (input_exists(DEFAULT_INPUT))
        return true;
    if (input_exists("perf.data"))
        return error_set(error,
                         "there is no " DEFAULT_INPUT " here; for perf's file, add -i perf.data");
    return error_set(error, "there is no " DEFAULT_INPUT " here: make one with 'perch record -- "
                            "COMMAND', or name a recording with -i FILE");
}

struct profile *input_open(const text_vec *paths, struct error *error) {
    string_vec files = {0};
    bool opened =
        paths->count || (check_default_input(error) && input_expand(DEFAULT_INPUT, &files, error));
    vec_each (path, paths)
        opened = opened && input_expand(*path, &files, error);
    struct profile *profile = opened ? input_open_files(files.items, files.count, error) : NULL;
    string_vec_free(&files);
    return profile;
}
