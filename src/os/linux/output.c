#include "os/output.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    char *path;
    char *temporary; /* NULL once published, and for what is written in place */
    enum output_kind kind;
    FILE *stream;
};

static int create_temporary(struct output *output) {
    /* A link is followed, so that the file that it names is replaced and the link stays. Unlike
     * realpath, stat refuses one that a stranger has planted in a shared folder. */
    struct stat status;
    if (stat(output->path, &status) != 0 && errno == EACCES)
        return -1;
    char *real = realpath(output->path, NULL);
    if (real && lstat(output->path, &status) == 0 && S_ISLNK(status.st_mode)) {
        free(output->path);
        output->path = xstrdup(real);
    }
    free(real);
    if (access(output->path, W_OK) != 0 && errno != ENOENT)
        return -1;
    output->temporary = xasprintf("%s.%d.new", output->path, (int)getpid());
    unlink(output->temporary);
    mode_t mode = output->kind == OUTPUT_RECORDING ? 0600 : 0666;
    return open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

static int open_descriptor(struct output *output) {
    if (text_equal(output->path, "-"))
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    struct stat status;
    bool special = stat(output->path, &status) == 0 && !S_ISREG(status.st_mode);
    if (special || text_starts_with(output->path, "/dev/fd/") ||
        text_starts_with(output->path, "/dev/std"))
        return open(output->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return create_temporary(output);
}

struct output *output_open(const char *path, enum output_kind kind, struct error *error) {
    struct output *output = xcalloc(1, sizeof *output);
    *output = (struct output){.path = xstrdup(path), .kind = kind};
    int fd = open_descriptor(output);
    if (fd >= 0 && (output->stream = fdopen(fd, "w")))
        return output;
    error_fill(error, errno, false, "cannot write %s", path);
    output_abandon(output);
    return NULL;
}

FILE *output_stream(const struct output *output) {
    return output->stream;
}

bool output_keep_previous(const char *path, struct error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size == 0)
        return true;
    char *old = xasprintf("%s.old", path);
    bool kept = rename(path, old) == 0 ||
                error_system(error, errno, "cannot keep the last recording as %s", old);
    free(old);
    return kept;
}

bool output_publish(struct output *output, struct error *error) {
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return error_system(error, errno ? errno : EIO, "cannot write %s", output->path);
    if (!output->temporary)
        return true;
    if (output->kind == OUTPUT_RECORDING && !output_keep_previous(output->path, error))
        return false;
    if (rename(output->temporary, output->path) != 0)
        return error_system(error, errno, "cannot write %s", output->path);
    free(output->temporary);
    output->temporary = NULL;
    return true;
}

bool output_close(struct output *output, struct error *error) {
    bool written = output_publish(output, error);
    if (fclose(output->stream) != 0 && written)
        written = error_system(error, errno, "cannot write %s", output->path);
    output->stream = NULL;
    output_abandon(output);
    return written;
}

void output_abandon(struct output *output) {
    if (!output)
        return;
    if (output->stream)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    free(output);
}
