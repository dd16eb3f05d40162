#include "cli/record_files.h"

#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "os/file.h"
#include "os/host.h"
#include "os/output.h"
#include "os/path.h"
#include "os/proc.h"
#include "recorder/series.h"
#include "view/number.h"
#include "view/summary.h"

#include <inttypes.h>

struct record_files {
    const struct record_settings *settings;
    struct output *output;
    struct series *series; /* with neither, the pieces are scratch files */
    struct host_facts host;
    struct proc_info attached;
    struct push *push;
    struct push_amount pushed;
    FILE *stream, *next;
    uint64_t completed;
};

static bool keeps_nothing(const struct record_files *files) {
    return !files->output && !files->series;
}

static FILE *open_piece(struct record_files *files, struct error *error) {
    return files->series ? series_begin_piece(files->series, error) : file_open_scratch(error);
}

static bool begin_piece(void *context, struct error *error) {
    struct record_files *files = context;
    files->next = open_piece(files, error);
    return files->next;
}

static bool end_piece(void *context, struct error *error) {
    struct record_files *files = context;
    FILE *piece = files->stream;
    files->stream = files->next;
    files->next = NULL;
    files->completed++;
    if (files->series && !series_end_piece(files->series, error))
        return false;
    if (files->push)
        push_add(files->push,
                 files->series ? path_open_input(series_last_piece(files->series)) : piece);
    return true;
}

static bool open_series(struct record_files *files, struct error *error) {
    const struct record_settings *settings = files->settings;
    if (settings->output &&
        !(files->series = series_open(settings->output, files->host.name, settings->keep, error)))
        return false;
    if (!(files->stream = open_piece(files, error)))
        return false;
    if (record_files_last_piece(files) && !settings->quiet)
        print_note("going on with the series that ends in %s", record_files_last_piece(files));
    return true;
}

static void print_push_note(const char *text) {
    print_note("%s", text);
}

/* One program, with all that it starts, is one service. NULL if the target may be several. */
static const char *sole_service(struct record_files *files) {
    const struct sampling_settings *sampling = &files->settings->sampling;
    if (sampling->target.kind == TARGET_COMMAND)
        return path_basename(sampling->request.command[0]);
    bool is_one = sampling->target.kind == TARGET_TASKS && sampling->target.pids.count == 1;
    return is_one && proc_read(sampling->target.pids.items[0], &files->attached)
               ? files->attached.name
               : NULL;
}

static bool open_push(struct record_files *files, struct error *error) {
    struct push_options options = files->settings->push;
    options.host = files->host.name;
    options.service = sole_service(files);
    options.on_note = print_push_note;
    files->push = push_open(&options, error);
    return files->push;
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
    files->host = host_facts();
    if ((!settings->push.url || open_push(files, error)) &&
        (rotation_is_on(&settings->rotation) ? open_series(files, error)
                                             : open_single(files, error)))
        return files;
    record_files_free(files);
    return NULL;
}

void record_files_free(struct record_files *files) {
    if (!files)
        return;
    if (keeps_nothing(files) && files->stream)
        fclose(files->stream);
    if (keeps_nothing(files) && files->next)
        fclose(files->next);
    push_free(files->push);
    output_abandon(files->output);
    series_free(files->series);
    free(files);
}

FILE *record_files_stream(const struct record_files *files) {
    return files->stream;
}

bool record_files_publish(struct record_files *files, struct error *error) {
    if (files->output)
        return output_publish(files->output, error);
    return (!files->series || series_publish(files->series, error)) &&
           (!files->push || push_start(files->push, error));
}

bool record_files_rotate(struct record_files *files, struct session *session, struct error *error) {
    return session_call(session, begin_piece, files, error) &&
           session_rotate(session, files->next, error) &&
           session_call(session, end_piece, files, error);
}

bool record_files_close(struct record_files *files, struct error *error) {
    return files->output || end_piece(files, error);
}

static bool is_interrupted(void *interrupts) {
    return interrupts_take(interrupts, NULL);
}

void record_files_finish_push(struct record_files *files, struct interrupts *interrupts) {
    if (files->push)
        files->pushed = push_finish(files->push, is_interrupted, interrupts).sent;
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
        print_note("wrote %s (%s). Next: perch report%s%s", path,
                   format_bytes((double)profile->size).text, usual ? "" : " -i ",
                   usual ? "" : path);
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
    if (files->series)
        summarise_series(files);
    if (files->push)
        print_note("pushed %s profile%s (%s samples)",
                   format_count((double)files->pushed.profiles).text,
                   files->pushed.profiles == 1 ? "" : "s",
                   format_count((double)files->pushed.samples).text);
}
