/* The options that record and top share: how to sample. */
#ifndef PERCH_CLI_SAMPLING_OPTIONS_H
#define PERCH_CLI_SAMPLING_OPTIONS_H

#include "cli/measure_options.h"
#include "recorder/session.h"

struct sampling_settings {
    struct event_choice events;
    struct target_request wanted;
    struct target target;
    struct sampling_request request;
    bool only_user, only_kernel;
};

extern const struct option sampling_options[];
/* What --sampler takes. */
extern const char *const sampler_names[];

/* The rows of a command's option groups, for a struct sampling_settings at `offset`. */
#define SAMPLING_GROUPS(offset)                                                                 \
    {"What to profile", target_options, (offset) + offsetof(struct sampling_settings, wanted)}, \
        {"Sampling", event_options, (offset) + offsetof(struct sampling_settings, events)}, {   \
        NULL, sampling_options, (offset)                                                        \
    }

/* Completes `settings->request`, which points into `settings` and `command` (which may be empty).
 */
bool sampling_settings_resolve(struct sampling_settings *settings, const text_vec *command,
                               struct error *error);
void sampling_settings_free(struct sampling_settings *settings);

#endif
