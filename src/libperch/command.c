/* From options to the words of `perch record`. */
#include "libperch/internal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ID_SIZE = 12 };

static int find_program(struct perch_command *command, const char *given) {
    command->program = perch_find_program(given);
    if (command->program)
        return 0;
    return given
               ? perch_fail(ENOENT, "cannot run the recorder %s", given)
               : perch_fail(ENOENT, "cannot find the perch program: put it on PATH, or name it in "
                                    "options.recorder");
}

static int list_ids(struct perch_command *command, const struct perch_options *options) {
    int pid = getpid();
    size_t count = options->thread_count ? options->thread_count : 1;
    const int *ids = options->thread_count ? options->threads : &pid;
    if (!ids)
        return perch_fail(EINVAL, "options.thread_count is set, but options.threads is NULL");
    char *end = command->ids = calloc(count, ID_SIZE + 1);
    if (!end)
        return perch_fail(ENOMEM, "out of memory");
    for (size_t i = 0; i < count; i++) {
        if (options->thread_count && !perch_has_thread(ids[i]))
            return perch_fail(ESRCH, "this process has no thread %d", ids[i]);
        end += sprintf(end, "%s%d", i ? "," : "", ids[i]);
    }
    return 0;
}

static const char **add_option(const char **word, const char *flag, const char *value) {
    if (value) {
        *word++ = flag;
        *word++ = value;
    }
    return word;
}

int perch_command_make(struct perch_command *command, const struct perch_options *options) {
    int result = find_program(command, options->recorder);
    if (result || (result = list_ids(command, options)))
        return result;
    snprintf(command->frequency, sizeof command->frequency, "%u", options->frequency);
    const char **word = add_option(command->words, command->program, "record");
    *word++ = "--paused";
    *word++ = "--quiet";
    word = add_option(word, options->thread_count ? "--tid" : "--pid", command->ids);
    bool is_dash = options->output && strcmp(options->output, "-") == 0;
    word = add_option(word, "--output", is_dash ? "./-" : options->output);
    word = add_option(word, "--freq", options->frequency ? command->frequency : NULL);
    word = add_option(word, "--sampler", options->sampler);
    if (options->flags & PERCH_WALL)
        *word++ = "--wall";
    if (options->thread_count || !(options->flags & PERCH_CHILDREN))
        *word++ = "--no-inherit";
    *word = NULL;
    return 0;
}

void perch_command_free(struct perch_command *command) {
    free(command->program);
    free(command->ids);
}
