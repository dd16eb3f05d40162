/* From options to the words of `perch record`. */
#include "libperch/internal.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ID_SIZE = 12 };

/* NULL unless it can be run. */
static char *program_at(const char *folder, size_t length, const char *name) {
    char *path;
    struct stat status;
    if (asprintf(&path, "%.*s%s", (int)length, folder, name) < 0)
        return NULL;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* In an installation, or in the folder where both were built. */
static char *find_near_library(void) {
    static const char anchor = 0;
    Dl_info library = {0};
    const char *name = dladdr(&anchor, &library) ? strrchr(library.dli_fname, '/') : NULL;
    if (!name || strncmp(name, "/libperch.so", strlen("/libperch.so")) != 0)
        return NULL;
    size_t length = (size_t)(name - library.dli_fname);
    char *path = program_at(library.dli_fname, length, "/../bin/perch");
    return path ? path : program_at(library.dli_fname, length, "/perch");
}

static char *find_on_path(void) {
    const char *list = secure_getenv("PATH");
    char *path = NULL;
    for (list = list ? list : "/usr/local/bin:/usr/bin:/bin"; *list && !path;) {
        size_t length = strcspn(list, ":");
        path = length ? program_at(list, length, "/perch") : NULL;
        list += length + (list[length] == ':');
    }
    return path;
}

static int find_program(struct perch_command *command, const char *given) {
    command->program = given ? program_at("", 0, given) : find_near_library();
    if (!command->program && given)
        return perch_fail(ENOENT, "cannot run the recorder %s", given);
    if (!command->program && !(command->program = find_on_path()))
        return perch_fail(ENOENT, "cannot find the perch program: put it on PATH, or name it in "
                                  "options.recorder");
    return 0;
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
        char path[32];
        snprintf(path, sizeof path, "/proc/self/task/%d", ids[i]);
        if (access(path, F_OK) != 0)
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
