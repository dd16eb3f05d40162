#include "os/file_facts.h"

#include "base/units.h"
#include "os/linux/sudo.h"

#include <sys/stat.h>
#include <unistd.h>

static uint64_t nanoseconds(struct timespec time) {
    return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static struct file_facts facts_from(const struct stat *status) {
    return (struct file_facts){(uint64_t)status->st_size,
                               nanoseconds(status->st_mtim),
                               nanoseconds(status->st_ctim),
                               status->st_uid == geteuid() || user_ran_sudo(status->st_uid),
                               status->st_dev,
                               status->st_ino,
                               !(status->st_mode & S_IROTH),
                               .is_known = true};
}

struct file_facts file_facts_of(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? facts_from(&status) : (struct file_facts){0};
}

struct file_facts file_facts_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? facts_from(&status) : (struct file_facts){0};
}
