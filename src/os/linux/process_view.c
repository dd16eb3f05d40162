#include "os/process_view.h"

#include "base/map.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#define CLOCK_SLACK (30 * MILLISECOND)
#define WORDS_SIZE_LIMIT (16 * MIB)

enum { PROC_PATH_SIZE = 96 };

static uint64_t nanoseconds(int64_t seconds, uint64_t fraction) {
    return seconds < 0 ? 0 : (uint64_t)seconds * SECOND + fraction;
}

static uint64_t age_of(const struct proc_info *process) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    uint64_t start = process->start_ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    uint64_t uptime = nanoseconds(now.tv_sec, (uint64_t)now.tv_nsec);
    return uptime - MIN_OF(start, uptime);
}

static void read_users(struct process_view *view) {
    char *users = proc_status_field(view->pid, "Uid"), *rest;
    if (users) {
        view->uid = (uint32_t)strtoul(users, &rest, 10);
        view->effective_uid = (uint32_t)strtoul(rest, NULL, 10);
    }
    free(users);
}

static void read_identity(struct process_view *view) {
    char *pids = proc_status_field(view->pid, "NSpid"), path[PROC_PATH_SIZE];
    const char *last = pids ? strrchr(pids, '\t') : NULL;
    if (last)
        view->inner_pid = (int)strtol(last, NULL, 10);
    free(pids);
    read_users(view);
    snprintf(path, sizeof path, "/proc/%d/root", view->pid);
    view->root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void process_view_open(struct process_view *view, int pid, uint64_t alive_at,
                       const struct process_view *relative) {
    uint64_t since = clock_monotonic() - alive_at;
    *view = (struct process_view){pid,
                                  pid,
                                  -1,
                                  relative ? relative->uid : getuid(),
                                  relative ? relative->effective_uid : geteuid(),
                                  clock_wall() - since};
    struct proc_info process;
    /* A recording begins a moment before the processes that it attaches to are listed. */
    if (proc_read(pid, &process) && age_of(&process) + SECOND > since) {
        view->born = clock_wall() - age_of(&process);
        view->start_ticks = process.start_ticks;
        read_identity(view);
    }
    view->began_as_root = !view->uid || !view->effective_uid;
    if (view->root < 0)
        view->root = relative ? fcntl(relative->root, F_DUPFD_CLOEXEC, 0)
                              : open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void process_view_close(struct process_view *view) {
    if (view->root >= 0)
        close(view->root);
    view->root = -1;
}

bool process_view_is_alive(const struct process_view *view) {
    struct proc_info process;
    return proc_read(view->pid, &process) && process.start_ticks == view->start_ticks &&
           (process.state != 'Z' || process.thread_count > 1);
}

bool process_view_words(const struct process_view *view, const char *entry, string_vec *words) {
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/%s", view->pid, entry);
    struct buffer contents = {0};
    bool found =
        view->start_ticks && file_read(path, WORDS_SIZE_LIMIT, &contents, NULL) && contents.count;
    const char *text = buffer_text(&contents);
    for (size_t at = 0; found && at < contents.count; at += strlen(text + at) + 1)
        vec_push(words, xstrdup(text + at));
    vec_free(&contents);
    return found;
}

char *process_view_folder(const struct process_view *view) {
    char link[PROC_PATH_SIZE], folder[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/cwd", view->pid);
    ssize_t length = view->start_ticks ? readlink(link, folder, sizeof folder) : -1;
    return length > 0 ? xstrndup(folder, (size_t)length) : NULL;
}

/* Links on the way are resolved within the process's root. Kernels before 5.6 cannot do that, so
 * there the folder itself must not be a link. */
static int open_folder(const struct process_view *view, const char *path) {
    struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int fd = (int)syscall(SYS_openat2, view->root, path, &how, sizeof how);
    if (fd >= 0 || (errno != ENOSYS && errno != EPERM && errno != EAGAIN))
        return fd;
    path += strspn(path, "/");
    return openat(view->root, *path ? path : ".", (int)how.flags | O_NOFOLLOW);
}

static int open_folder_of(const struct process_view *view, const char *path) {
    char *folder = xstrndup(path, (size_t)(path_basename(path) - path));
    int fd = open_folder(view, folder), errnum = errno;
    free(folder);
    errno = errnum;
    return fd;
}

static bool is_its_user(const struct process_view *view, uid_t owner) {
    return owner == 0 || owner == view->uid || owner == view->effective_uid;
}

/* NULL if the file can be trusted. */
static const char *objection(struct process_view *view, const struct stat *status) {
    if (!S_ISREG(status->st_mode))
        return S_ISLNK(status->st_mode) ? "it is a link" : "it is not a regular file";
    if (status->st_nlink > 1)
        return "it has other names too";
    if (!is_its_user(view, status->st_uid) && process_view_is_alive(view))
        read_users(view);
    return is_its_user(view, status->st_uid) ? NULL : "it belongs to another user";
}

static int open_trusted(struct process_view *view, int folder, const char *path,
                        struct error *error) {
    const char *name = path_basename(path), *reason = NULL;
    struct stat status;
    int fd = -1;
    /* The name may be swapped after the first look, so the open must not block. */
    if (folder >= 0 && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !(reason = objection(view, &status)))
        fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0 && fstat(fd, &status) == 0 && !(reason = objection(view, &status)))
        return fd;
    if (reason)
        error_fill(error, 0, false, "%s is not trusted: %s", path, reason);
    else
        error_fill(error, errno, false, "cannot read %s", path);
    if (fd >= 0)
        close(fd);
    return -1;
}

int process_view_open_file(struct process_view *view, const char *path, struct error *error) {
    int folder = open_folder_of(view, path), fd = open_trusted(view, folder, path, error);
    if (folder >= 0)
        close(folder);
    return fd;
}

int process_view_open_mapped(struct process_view *view, uint64_t start, uint64_t end) {
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, view->pid, start, end);
    int fd = file_open_regular(path);
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && !objection(view, &status)))
        return fd;
    close(fd);
    return -1;
}

bool process_view_list(const struct process_view *view, const char *folder, string_vec *names) {
    int fd = open_folder(view, folder);
    if (fd < 0)
        return false;
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    bool listed = file_list_folder(path, names);
    close(fd);
    return listed;
}

/* A process chooses its folders, and in a namespace its pid, so it can lay claim to any name. */
static bool could_delete_by_itself(const struct process_view *view, int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && (status.st_uid != 0 || view->began_as_root);
}

void process_view_delete(struct process_view *view, const char *path) {
    int folder = open_folder_of(view, path), fd = open_trusted(view, folder, path, NULL);
    if (fd >= 0 && could_delete_by_itself(view, fd) &&
        !process_view_is_younger(view, file_facts_of(fd).written))
        unlinkat(folder, path_basename(path), 0);
    if (fd >= 0)
        close(fd);
    if (folder >= 0)
        close(folder);
}

bool process_view_is_younger(const struct process_view *view, uint64_t time) {
    return time + CLOCK_SLACK < view->born;
}

static enum file_hold hold_of(int pid, const char *descriptor, const struct file_facts *file) {
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/fd/%s", pid, descriptor);
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, &status) != 0 ||
        status.stx_ino != file->inode ||
        makedev(status.stx_dev_major, status.stx_dev_minor) != file->device)
        return HOLD_NONE;
    snprintf(path, sizeof path, "/proc/%d/fdinfo/%s", pid, descriptor);
    struct buffer info = {0};
    file_read(path, MIB, &info, NULL);
    const char *field = strstr(buffer_text(&info), "flags:");
    unsigned long flags = field ? strtoul(field + strlen("flags:"), NULL, 8) : O_RDONLY;
    vec_free(&info);
    if ((flags & O_ACCMODE) == O_RDONLY)
        return HOLD_NONE;
    return flags & O_APPEND ? HOLD_APPENDING : HOLD_WRITING;
}

enum file_hold process_view_hold(const struct process_view *view, const struct file_facts *file) {
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/fd", view->pid);
    string_vec descriptors = {0};
    file_list_folder(path, &descriptors);
    enum file_hold hold = HOLD_NONE;
    for (size_t i = 0; i < descriptors.count && !hold; i++)
        hold = hold_of(view->pid, descriptors.items[i], file);
    string_vec_free(&descriptors);
    return hold;
}

uint64_t file_birth_time(int fd) {
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0 || !(status.stx_mask & STATX_BTIME))
        return 0;
    return nanoseconds(status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

bool folder_is_writable(const char *path) {
    /* Permissions say yes to root also in /proc and /sys, and in a folder that was deleted. */
    int fd = open(path, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (fd >= 0)
        return close(fd) == 0;
    struct statfs system;
    return errno == EOPNOTSUPP && statfs(path, &system) == 0 && system.f_bavail > 0 &&
           faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) == 0;
}

bool path_is_foreign(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid != geteuid();
}

uint64_t file_clock_lag(void) {
    struct timespec tick = {0};
    clock_getres(CLOCK_REALTIME_COARSE, &tick);
    return nanoseconds(tick.tv_sec, (uint64_t)tick.tv_nsec);
}
