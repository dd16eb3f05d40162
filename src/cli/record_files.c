#include "cli/record_files.h"

#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "os/file.h"
#include "os/host.h"
#include "os/output.h"
#include "recorder/series.h"
#include "view/summary.h"

#include <inttypes.h>
#include <math.h>

struct record_files {
    const struct record_settings *settings;
    struct output *output; /* either this */
    struct series *series; /* or this */
    FILE *stream, *next;
    uint64_t completed;
};

static bool begin_piece(void *context, struct error *error) {
    struct record_files *files = context;
    files->next = series_begin_piece(files->series, error);
    return files->next;
}

static bool end_piece(void *context, struct error *error) {
    struct record_files *files = context;
    files->stream = files->next;
    files->next = NULL;
    files->completed++;
    return series_end_piece(files->series, error);
}

static bool open_series(struct record_files *files, struct error *error) {
    const struct record_settings *settings = files->settings;
    struct host_facts host = host_facts();
    files->series = series_open(settings->output, host.name, settings->keep, error);
    if (!files->series || !(files->stream = series_begin_piece(files->series, error)))
        return false;
    if (series_last_piece(files->series) && !settings->quiet)
        print_note("going on with the series that ends in %s", series_last_piece(files->series));
    return true;
}

static bool open_single(struct record_files *files, struct error *error) {
    files->output = output_open(files->settings->output, OUTPUT_RECORDING, error);
    files->stream = files->output ? output_stream(files->output) : NULL;
    return files->stream;
}

struct record_files *record_files_open(const struct record_settings *settings,
                                       struct error *error) {
    struct record_files *files = xcalloc(1, sizeof *files);
    files->settings = settings;
    if (rotation_is_on(&settings->rotation) ? open_series(files, error) : open_single(files, error))
        return files;
    record_files_free(files);
    return NULL;
}

void record_files_free(struct record_files *files) {
    if (!files)
        return;
    output_abandon(files->output);
    series_free(files->series);
    free(files);
}

FILE *record_files_stream(const struct record_files *files) {
    return files->stream;
}

bool record_files_publish(struct record_files *files, struct error *error) {
    return files->output ? output_publish(files->output, error)
                         : series_publish(files->series, error);
}

bool record_files_rotate(struct record_files *files, struct session *session, struct error *error) {
    return session_call(session, begin_piece, files, error) &&
           session_rotate(session, files->next, error) &&
           session_call(session, end_piece, files, error);
}

bool record_files_close(struct record_files *files, struct error *error) {
    return files->output || end_piece(files, error);
}

const char *record_files_last_piece(const struct record_files *files) {
    return files->series ? series_last_piece(files->series) : NULL;
}

static void summarise_file(const char *path) {
    int fd = text_equal(path, "-") ? -1 : file_open_regular(path);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    struct profile *profile = profile_new();
    if (file && profile_add(profile, file, path, NULL)) {
        print_summary(stderr, profile);
        bool usual = text_equal(path, DEFAULT_INPUT);
        print_note("wrote %s (%.0f KB). Next: perch report%s%s", path,
                   ceil((double)profile->size / 1000), usual ? "" : " -i ", usual ? "" : path);
    }
    profile_free(profile);
}

/* A series may be days long, so it is not read back. */
static void summarise_series(const struct record_files *files) {
    const char *path = files->settings->output;
    bool usual = text_equal(path, DEFAULT_INPUT);
    print_note("wrote %" PRIu64 " piece%s, the last as %s. Next: perch report%s%s",
               files->completed, files->completed == 1 ? "" : "s", series_last_piece(files->series),
               usual ? "" : " -i ", usual ? "" : path);
}

void record_files_summarise(const struct record_files *files) {
    if (files->output)
        summarise_file(files->settings->output);
    else
        summarise_series(files);
}
