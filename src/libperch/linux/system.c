#include "libperch/internal.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int perch_thread_id(void) {
    return (int)syscall(SYS_gettid);
}

bool perch_has_thread(int tid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/task/%d", tid);
    return access(path, F_OK) == 0;
}

/* Being cancelled halfway would leave a process behind. */
int perch_thread_enter(void) {
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void perch_thread_leave(int state) {
    pthread_setcancelstate(state, NULL);
}

const char *perch_variable(const char *name) {
    return secure_getenv(name);
}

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

char *perch_find_program(const char *given) {
    if (given)
        return program_at("", 0, given);
    char *near = find_near_library();
    return near ? near : find_on_path();
}
