#include "os/own_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *own_folder_usual(const char *name) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && *state == '/')
        return xasprintf("%s/perch/%s", state, name);
    return home && *home == '/' ? xasprintf("%s/.local/state/perch/%s", home, name) : NULL;
}

static void make_parents(const char *path) {
    char *part = xstrdup(path);
    for (char *slash = part; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(part, 0700);
        *slash = '/';
    }
    free(part);
}

bool own_folder_make(const char *path, struct error *error) {
    struct stat status;
    make_parents(path);
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return error_system(error, errno, "cannot make the folder %s", path);
    if (!S_ISDIR(status.st_mode))
        return error_set(error, "%s is not a folder", path);
    return (status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH))) ||
           error_set(error, "the folder %s is not this user's alone", path);
}

/* Unlike flock's, this kind of lock does not pass to the processes that perch forks. */
int own_folder_hold(const char *path) {
    char *name = xasprintf("%s/lock", path);
    int fd = open(name, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    free(name);
    if (fd < 0 || fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return fd;
    int errnum = errno == EACCES ? EAGAIN : errno;
    close(fd);
    errno = errnum;
    return -1;
}

void own_folder_release(int hold) {
    if (hold >= 0)
        close(hold);
}
