/* What all reading commands share: their options, and opening the profile. */
#ifndef PERCH_CLI_READING_H
#define PERCH_CLI_READING_H

#include "analysis/selection.h"
#include "cli/command.h"
#include "os/output.h"

/* Zeroed at first; the options fill in the first two members, and reading_open the rest. */
struct reading {
    text_vec inputs;
    struct analysis_settings settings;

    struct profile *profile;
    struct analysis *analysis;
    selection_vec selections;
};

/* -i, for a struct reading. */
extern const struct option input_options[];
/* Which samples to keep, and how to show their stacks; both for a struct analysis_settings. */
extern const struct option filter_options[], stack_options[];

/* The three groups, for the struct reading at `offset`. Where a command has an option of the same
 * spelling, the group that comes first wins. */
#define READING_OPTION_GROUPS(offset)                                                 \
    {"Input", input_options, (offset)},                                               \
        {"Filters", filter_options, (offset) + offsetof(struct reading, settings)}, { \
        "Stacks", stack_options, (offset) + offsetof(struct reading, settings)        \
    }

typedef bool reading_work(void *settings, const text_vec *operands, struct error *error);

/* Parses `words` into `settings`, of which `reading` is a part, does the work, prints its error and
 * closes the reading. Returns the exit status. */
int reading_run(const struct command *command, char **words, void *settings,
                struct reading *reading, reading_work *work);

/* Opens the inputs, and `operands` (may be NULL) as more of them, and makes the analysis. */
bool reading_open(struct reading *reading, const text_vec *operands, struct error *error);
/* Fills in the selections, for a view of one event, and returns that event's. Notes on standard
 * error say what else the recording has, and what is wrong with it. */
const struct selection *reading_select_one(struct reading *reading, unsigned details,
                                           struct error *error);
/* Opens the file for a result, unless it is a recording that would be lost by that. */
struct output *reading_open_output(const char *path, struct error *error);
/* Says on standard error which files are cut short or damaged. Call it after reading the samples.
 */
void reading_note_damage(const struct reading *reading);
/* Frees all members, however far they got. */
void reading_close(struct reading *reading);

#endif
