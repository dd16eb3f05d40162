#include "os/file.h"

#include "base/allowance.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

static bool is_regular(const struct stat *status) {
    if (!S_ISREG(status->st_mode))
        errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status->st_mode);
}

int file_open_regular(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !is_regular(&status))
        return -1;
    /* The path may have been swapped since, so the open must not block, and is checked again. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0 && (fstat(fd, &status) != 0 || !is_regular(&status))) {
        close(fd);
        errno = EINVAL;
        return -1;
    }
    return fd;
}

/* Opening or reading such a file can wait for ever, or take messages from their reader. */
static bool is_made_up(int fd) {
    static const unsigned long kinds[] = {PROC_SUPER_MAGIC, SYSFS_MAGIC, DEBUGFS_MAGIC,
                                          TRACEFS_MAGIC, SECURITYFS_MAGIC};
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((unsigned long)system.f_type == kinds[i])
            return true;
    return false;
}

/* Some file systems count no blocks at all. */
static bool is_hollow(const struct stat *status) {
    enum { BLOCK_SIZE = 512 };
    return status->st_blocks &&
           (uint64_t)status->st_size > allowance_for((uint64_t)status->st_blocks * BLOCK_SIZE).left;
}

static int objection_to(int handle) {
    struct stat status;
    if (fstat(handle, &status) != 0 || !is_regular(&status))
        return errno;
    return is_made_up(handle) ? EINVAL : is_hollow(&status) ? EFBIG : 0;
}

/* The file is judged before it is opened, and opened by its handle, so no swap of the path can have
 * a device opened. Without /proc, the path must do. */
int file_open_foreign(const char *path) {
    int handle = open(path, O_PATH | O_CLOEXEC);
    if (handle < 0)
        return -1;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    int errnum = objection_to(handle);
    int fd = errnum ? -1 : open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (!errnum && fd < 0 && errno == ENOENT)
        fd = file_open_regular(path);
    errnum = errnum ? errnum : errno;
    close(handle);
    errno = errnum;
    return fd;
}

static int read_to_end(int fd, size_t limit, struct buffer *contents) {
    for (size_t start = contents->count; contents->count - start <= limit;) {
        vec_reserve(contents, contents->count + 4096);
        ssize_t size =
            read(fd, contents->items + contents->count, contents->capacity - contents->count);
        if (size == 0)
            return 0;
        if (size > 0)
            contents->count += (size_t)size;
        else if (errno != EINTR)
            return errno;
    }
    return EFBIG;
}

bool file_read(const char *path, size_t limit, struct buffer *contents, struct error *error) {
    int fd = file_open_regular(path);
    if (fd < 0)
        return error_system(error, errno, "cannot read %s", path);
    int errnum = read_to_end(fd, limit, contents);
    close(fd);
    return !errnum || error_system(error, errnum, "cannot read %s", path);
}

size_t file_read_at(int fd, uint64_t offset, void *bytes, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t part = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (part > 0)
            done += (size_t)part;
        else if (part == 0 || errno != EINTR)
            break;
    }
    return done;
}

bool file_list_folder(const char *path, string_vec *names) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            vec_push(names, xstrdup(entry->d_name));
    closedir(folder);
    return true;
}

FILE *file_open_scratch(struct error *error) {
    int fd = memfd_create("perch", MFD_CLOEXEC);
    FILE *file = fd >= 0 ? fdopen(fd, "w+") : tmpfile();
    if (!file)
        error_fill(error, errno, false, "cannot make a temporary file");
    return file;
}

void file_raise_open_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool file_seek(FILE *file, uint64_t offset) {
    return fseeko(file, (off_t)offset, SEEK_SET) == 0;
}
