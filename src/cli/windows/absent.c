/* What rests on Linux's perf events. */
#include "cli/command.h"
#include "cli/suggest.h"

static int refuse(const struct command *command, char **words) {
    print_note("'%s' is not available on Windows: %.*s", command->name,
               (int)strcspn(command->description, "\n"), command->description);
    return STATUS_FAILED;
}

#define ABSENT(word, reason) \
    { word, "(not on Windows)", "(not on Windows)", reason "\n", .run = refuse }

const struct command stat_command = ABSENT("stat", "it counts with Linux's perf events");
const struct command top_command = ABSENT("top", "use 'perch record -p', then 'perch report'");
const struct command list_command = ABSENT("list", "cpu-clock is the only event here");
const struct command doctor_command = ABSENT("doctor", "'perch record' needs no setting here");

void suggest_events(const char *typed) {
    suggest(typed, "cpu-clock", "CPU time");
}

void suggest_cgroups(const char *typed) {
}
