#include "os/path.h"

#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_make_folder(const char *path) {
    return path_is_folder(path) || mkdir(path, 0777) == 0;
}

char *path_make_temporary_folder(void) {
    const char *parent = getenv("TMPDIR");
    char *path = xasprintf("%s/perch-XXXXXX", parent && *parent ? parent : "/tmp");
    if (mkdtemp(path))
        return path;
    free(path);
    return NULL;
}

char *path_of_this_program(void) {
    return realpath("/proc/self/exe", NULL);
}

void path_add_absolute_names(const char *path, string_vec *names) {
    char *current = get_current_dir_name(), *resolved = realpath(path, NULL);
    if (*path == '/')
        vec_push(names, xstrdup(path));
    else if (current)
        vec_push(names, xasprintf("%s/%s", current, path));
    if (resolved)
        vec_push(names, resolved);
    free(current);
}

FILE *path_open_input(const char *path) {
    if (!text_equal(path, "-"))
        return fopen(path, "rbe");
    int fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return fd < 0 ? NULL : fdopen(fd, "rb");
}

bool stream_is_whole_file(FILE *stream) {
    struct stat status;
    return fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) && ftello(stream) == 0;
}
