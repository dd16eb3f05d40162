#include "cli/diff_runs.h"

#include "cli/command.h"
#include "os/child.h"
#include "os/path.h"
#include "os/terminal.h"

#include <errno.h>
#include <inttypes.h>

static const char *const side_names[SIDE_COUNT] = {"before", "after"};

static void add_words(text_vec *words, const char *first, const char *second) {
    if (!second)
        return;
    vec_push(words, first);
    vec_push(words, second);
}

static text_vec record_words(const struct runs_request *request, const char *perch, enum side side,
                             const char *file) {
    text_vec words = {0};
    vec_push(&words, perch);
    add_words(&words, "record", "-q");
    add_words(&words, "-o", file);
    add_words(&words, "-F", request->frequency);
    add_words(&words, "-e", request->event);
    add_words(&words, "--sampler", request->sampler);
    if (request->wall)
        vec_push(&words, "--wall");
    vec_push(&words, "--");
    child_add_shell_words(&words, request->commands[side]);
    vec_push(&words, NULL);
    return words;
}

/* Its output is kept away from the result, and every run has the same input. */
static bool run_to_end(struct interrupts *interrupts, const text_vec *words, int *status,
                       struct error *error) {
    struct child *child = child_prepare_muted(interrupts, words->items, error);
    bool started = child && child_start(child, error), interrupted = false;
    while (started && child_wait_until(child, interrupts, 0) != CHILD_ENDED)
        interrupted = true;
    if (started)
        *status = child_status(child);
    child_free(child);
    return started && (!interrupted || error_set(error, "interrupted"));
}

static bool record_one(const struct runs_request *request, struct interrupts *interrupts,
                       enum side side, const char *file, struct error *error) {
    char *perch = path_of_this_program();
    if (!perch)
        return error_system(error, errno, "cannot find perch's own file");
    text_vec words = record_words(request, perch, side, file);
    int status = 0;
    bool ran = run_to_end(interrupts, &words, &status, error);
    vec_free(&words);
    free(perch);
    return ran &&
           (!status || error_set(error, "recording the --%s command ended with status %d: %s",
                                 side_names[side], status, request->commands[side]));
}

bool runs_record(const struct runs_request *request, struct recorded_runs *runs,
                 struct error *error) {
    const char *folder = request->folder;
    if (folder && !path_make_folder(folder))
        return error_system(error, errno, "cannot make the folder %s", folder);
    if (!folder && !(folder = runs->temporary_folder = path_make_temporary_folder()))
        return error_system(error, errno, "cannot make a temporary folder");
    struct interrupts *interrupts = interrupts_open(error);
    if (!interrupts)
        return false;
    bool recorded = true;
    for (uint64_t run = 1; recorded && run <= request->count; run++) {
        if (stream_is_terminal(stderr))
            print_note("run %" PRIu64 " of %" PRIu64, run, request->count);
        for (int side = 0; recorded && side < SIDE_COUNT; side++) {
            char *file = xasprintf("%s/%s-%" PRIu64 ".data", folder, side_names[side], run);
            vec_push(&runs->files[side], file);
            recorded = record_one(request, interrupts, side, file, error);
        }
    }
    interrupts_close(interrupts);
    return recorded;
}

void recorded_runs_free(struct recorded_runs *runs) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        vec_each (file, &runs->files[side])
            if (runs->temporary_folder)
                remove(*file);
        string_vec_free(&runs->files[side]);
    }
    if (runs->temporary_folder)
        remove(runs->temporary_folder);
    free(runs->temporary_folder);
}
