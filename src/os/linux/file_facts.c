#include "os/file_facts.h"

#include "base/text.h"
#include "base/units.h"

#include <sys/stat.h>
#include <unistd.h>

static uint64_t nanoseconds(struct timespec time) {
    return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static bool ran_sudo(uid_t user) {
    const char *text = getenv("SUDO_UID");
    uint64_t id;
    return geteuid() == 0 && text && text_to_u64(text, &id) && id == user;
}

static struct file_facts facts_from(const struct stat *status) {
    return (struct file_facts){(uint64_t)status->st_size, nanoseconds(status->st_mtim),
                               nanoseconds(status->st_ctim),
                               status->st_uid == geteuid() || ran_sudo(status->st_uid)};
}

struct file_facts file_facts_of(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? facts_from(&status) : (struct file_facts){0};
}

struct file_facts file_facts_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? facts_from(&status) : (struct file_facts){0};
}
