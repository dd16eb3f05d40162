#include "cli/reading.h"

#include "cli/input.h"

int reading_run(const struct command *command, char **words, void *settings,
                struct reading *reading, reading_work *work) {
    struct error error = {0};
    text_vec operands = {0};
    int status = STATUS_DONE;
    if (command_parse(command, words, settings, &operands, &status) &&
        !work(settings, &operands, &error))
        status = print_error(&error);
    reading_close(reading);
    vec_free(&operands);
    return status;
}

bool reading_open(struct reading *reading, const text_vec *operands, struct error *error) {
    for (size_t i = 0; operands && i < operands->count; i++)
        vec_push(&reading->inputs, operands->items[i]);
    reading->profile = input_open(&reading->inputs, error);
    if (!reading->profile)
        return false;
    reading->analysis = analysis_new(reading->profile, &reading->settings, error);
    if (!reading->analysis)
        return false;
    if (reading->settings.mine.count && !reading->analysis->shape.found_mine)
        print_note("--mine changes nothing: no sampled code has its source under %s (was it built "
                   "there, with -g?)",
                   reading->settings.mine.items[0]);
    return true;
}

struct output *reading_open_output(const char *path, struct error *error) {
    if (!input_is_recording(path))
        return output_open(path, OUTPUT_DOCUMENT, error);
    error_fill(error, 0, false, "%s is a recording, and is not written over (-i names the input)",
               path);
    return NULL;
}

void reading_note_damage(const struct reading *reading) {
    vec_each (line, &reading->profile->damage)
        print_note("%s", *line);
}

const struct selection *reading_select_one(struct reading *reading, unsigned details,
                                           struct error *error) {
    selections_gather(reading->analysis, details, &reading->selections);
    reading_note_damage(reading);
    const struct selection *chosen = selections_main(&reading->selections);
    if (!chosen) {
        error_fill(error, 0, false, "the recording holds no events");
        return NULL;
    }
    size_t with_samples = 0;
    vec_each (selection, &reading->selections)
        with_samples += selection->cells.count > 0;
    if (with_samples > 1)
        print_note("showing %s, one of %zu events; --event chooses another, and 'perch info' lists "
                   "them",
                   chosen->event->name, with_samples);
    else if (!with_samples)
        print_note(chosen->whole.observations ? "the filters keep no samples"
                                              : "the recording has no samples");
    return chosen;
}

void reading_close(struct reading *reading) {
    selections_free(&reading->selections);
    analysis_free(reading->analysis);
    profile_free(reading->profile);
    analysis_settings_free(&reading->settings);
    vec_free(&reading->inputs);
}
