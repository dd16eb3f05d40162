#include "os/output_file.h"

#include "base/text.h"
#include "os/linux/sudo.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* What root writes for a user into that user's own folder is the user's, so that the next command
 * needs no sudo. Where owners cannot change, as on FAT, it stays as it is. */
static bool hand_over(int fd, const char *path) {
    char *folder = xasprintf("%.*s.", (int)(path_basename(path) - path), path);
    struct stat status;
    bool is_users = stat(folder, &status) == 0 && user_ran_sudo(status.st_uid);
    free(folder);
    return is_users && fchown(fd, status.st_uid, status.st_gid) == 0;
}

static int create_temporary(struct output *output) {
    if (access(output->path, W_OK) != 0 && errno != ENOENT)
        return -1;
    output->temporary = xasprintf("%s.%d.new", output->path, (int)getpid());
    unlink(output->temporary);
    mode_t mode = output->kind == OUTPUT_RECORDING ? 0600 : 0666;
    int fd = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd >= 0)
        hand_over(fd, output->temporary);
    return fd;
}

/* Root may well work in a folder where another user can leave things under the name it will use. */
static const char *objection_to(const struct stat *status) {
    if (status->st_uid == 0 || status->st_uid == geteuid() || user_ran_sudo(status->st_uid))
        return NULL;
    return S_ISLNK(status->st_mode)    ? "it is another user's link"
           : S_ISFIFO(status->st_mode) ? "it is another user's pipe"
                                       : NULL;
}

static int open_in_place(const struct output *output, int flags) {
    return open(output->path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
}

/* A link or a pipe may take the name at any time, so what was opened is looked at again. */
static int open_to_append(struct output *output) {
    int fd = open_in_place(output, O_CREAT | O_EXCL);
    if (fd >= 0)
        hand_over(fd, output->path);
    if (fd >= 0 || errno != EEXIST)
        return fd;
    struct stat status;
    fd = open_in_place(output, O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) != 0 || !(output->objection = objection_to(&status)))
        return fd;
    close(fd);
    return -1;
}

/* The file that it names is replaced or added to, and the link stays. */
static int follow_link(struct output *output) {
    struct stat status;
    if (output->kind == OUTPUT_APPENDED)
        return open_in_place(output, O_CREAT);
    if (stat(output->path, &status) == 0 && !S_ISREG(status.st_mode))
        return open_in_place(output, 0);
    char *real = realpath(output->path, NULL);
    if (real) {
        free(output->path);
        output->path = real;
    }
    return create_temporary(output);
}

static int open_descriptor(struct output *output) {
    struct stat status;
    if (text_equal(output->path, "-"))
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    if (text_starts_with(output->path, "/dev/fd/") || text_starts_with(output->path, "/dev/std"))
        return open_in_place(output, 0);
    if (lstat(output->path, &status) != 0 || S_ISREG(status.st_mode))
        return output->kind == OUTPUT_APPENDED ? open_to_append(output) : create_temporary(output);
    if ((output->objection = objection_to(&status)))
        return -1;
    return S_ISLNK(status.st_mode) ? follow_link(output) : open_in_place(output, O_NOFOLLOW);
}

FILE *output_file_open(struct output *output) {
    int fd = open_descriptor(output);
    return fd < 0 ? NULL : fdopen(fd, "w");
}
