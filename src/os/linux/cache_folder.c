#include "os/cache_folder.h"

#include "base/text.h"
#include "os/file.h"
#include "os/file_facts.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A copy must leave this many times its size free, so that the recording has room. */
enum { FREE_SPACE_FACTOR = 10 };

struct cache_folder {
    int fd;
};

/* Closes `fd` unless it is the user's own, and not everyone's to write. */
static int if_trusted(int fd) {
    struct stat status;
    if (fd < 0 ||
        (fstat(fd, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & S_IWOTH)))
        return fd;
    close(fd);
    return -1;
}

/* Takes over `parent`. */
static int descend(int parent, const char *name, bool create, int flags) {
    if (parent < 0)
        return -1;
    if (create)
        mkdirat(parent, name, S_IRWXU);
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
    close(parent);
    return if_trusted(fd);
}

static int open_folder(const char *path) {
    return path && path[0] == '/' ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

static int open_chosen_base(const char *path, bool create) {
    char *parent = xstrndup(path, (size_t)(path_basename(path) - path));
    int fd = open_folder(path);
    /* The parent may be a shared folder such as /tmp, but not another user's. */
    struct stat status;
    if (fd < 0 && stat(parent, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0))
        fd = descend(open_folder(parent), path_basename(path), create, O_NOFOLLOW);
    free(parent);
    return if_trusted(fd);
}

static int open_own_home(void) {
    int fd = if_trusted(open_folder(getenv("HOME")));
    char room[4096];
    struct passwd entry, *found = NULL;
    if (fd < 0 && getpwuid_r(geteuid(), &entry, room, sizeof room, &found) == 0 && found)
        fd = if_trusted(open_folder(found->pw_dir));
    return fd;
}

/* Under sudo the variables may name another user's folders, where root must leave nothing. */
static int open_base(bool create) {
    const char *chosen = getenv("XDG_CACHE_HOME");
    int fd = chosen ? open_chosen_base(chosen, create) : -1;
    return fd >= 0 ? fd : descend(open_own_home(), ".cache", create, 0);
}

struct cache_folder *cache_folder_open(const char *name, bool create) {
    int fd =
        descend(descend(open_base(create), "perch", create, O_NOFOLLOW), name, create, O_NOFOLLOW);
    return fd < 0 ? NULL : xmemdup(&(struct cache_folder){fd}, sizeof(struct cache_folder));
}

void cache_folder_close(struct cache_folder *folder) {
    if (folder)
        close(folder->fd);
    free(folder);
}

static int open_entry(const struct cache_folder *folder, const char *name, int flags) {
    return openat(folder->fd, name, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
}

/* Use is told by the time of the last change of status, since that of access is often not kept. */
int cache_folder_read(struct cache_folder *folder, const char *name) {
    int fd = open_entry(folder, name, O_RDONLY);
    if (fd >= 0)
        futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
    return fd;
}

struct cache_entry {
    const char *name;
    struct file_facts facts;
};

static int newest_first(const void *a, const void *b) {
    return ORDER_OF(((const struct cache_entry *)b)->facts.touched,
                    ((const struct cache_entry *)a)->facts.touched);
}

static void trim(const struct cache_folder *folder, uint64_t limit) {
    char *path = xasprintf("/proc/self/fd/%d", folder->fd);
    string_vec names = {0};
    VEC(struct cache_entry) entries = {0};
    file_list_folder(path, &names);
    vec_each (name, &names) {
        char *entry_path = xasprintf("%s/%s", path, *name);
        vec_push(&entries, (struct cache_entry){*name, file_facts_at(entry_path)});
        free(entry_path);
    }
    vec_sort(&entries, newest_first);
    uint64_t total = 0;
    vec_each (entry, &entries)
        if ((total += entry->facts.size) > limit)
            unlinkat(folder->fd, entry->name, 0);
    vec_free(&entries);
    string_vec_free(&names);
    free(path);
}

static bool has_room(const struct cache_folder *folder, uint64_t size) {
    struct statvfs disk;
    struct rlimit largest;
    return fstatvfs(folder->fd, &disk) == 0 &&
           disk.f_bavail * disk.f_frsize / FREE_SPACE_FACTOR > size &&
           getrlimit(RLIMIT_FSIZE, &largest) == 0 && size < largest.rlim_cur;
}

/* copy_file_range shares blocks where the file system can, but does not cross to another. */
static bool copy_contents(int from, int to, off_t size) {
    off_t done = 0;
    while (done < size && copy_file_range(from, &done, to, NULL, (size_t)(size - done), 0) > 0) {
    }
    while (done < size && sendfile(to, from, &done, (size_t)(size - done)) > 0) {
    }
    return done == size;
}

static bool copy_steadily(int from, int to) {
    struct file_facts before = file_facts_of(from);
    struct stat status;
    return copy_contents(from, to, (off_t)before.size) && fstat(from, &status) == 0 &&
           file_facts_of(from).written == before.written &&
           futimens(to, (struct timespec[]){{.tv_nsec = UTIME_NOW}, status.st_mtim}) == 0;
}

/* A file gets its name only when it is complete. */
struct draft {
    char *name;
    int fd;
};

static struct draft begin_draft(struct cache_folder *folder, const char *name, uint64_t size,
                                uint64_t limit) {
    if (size > limit || !has_room(folder, size))
        return (struct draft){.fd = -1};
    trim(folder, limit - size);
    char *draft_name = xasprintf("%s.%d.draft", name, getpid());
    return (struct draft){draft_name, open_entry(folder, draft_name, O_WRONLY | O_CREAT | O_EXCL)};
}

static bool end_draft(struct cache_folder *folder, struct draft draft, const char *name,
                      bool complete) {
    bool kept = draft.fd >= 0 && close(draft.fd) == 0 && complete &&
                renameat(folder->fd, draft.name, folder->fd, name) == 0;
    if (!kept && draft.fd >= 0)
        unlinkat(folder->fd, draft.name, 0);
    free(draft.name);
    return kept;
}

bool cache_folder_copy(struct cache_folder *folder, const char *name, int fd, uint64_t limit) {
    struct draft draft = begin_draft(folder, name, file_facts_of(fd).size, limit);
    return end_draft(folder, draft, name, draft.fd >= 0 && copy_steadily(fd, draft.fd));
}

bool cache_folder_write(struct cache_folder *folder, const char *name, const struct cursor *parts,
                        size_t count, uint64_t limit) {
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].left;
    struct draft draft = begin_draft(folder, name, size, limit);
    bool complete = draft.fd >= 0;
    for (size_t i = 0; complete && i < count; i++)
        complete = write(draft.fd, parts[i].next, parts[i].left) == (ssize_t)parts[i].left;
    return end_draft(folder, draft, name, complete);
}

const uint8_t *cache_folder_map(struct cache_folder *folder, const char *name, size_t *size) {
    int fd = if_trusted(cache_folder_read(folder, name));
    if (fd < 0)
        return NULL;
    *size = file_facts_of(fd).size;
    void *bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    close(fd);
    return bytes == MAP_FAILED ? NULL : bytes;
}

void cache_folder_unmap(const uint8_t *bytes, size_t size) {
    if (bytes)
        munmap((void *)bytes, size);
}

void cache_folder_append(struct cache_folder *folder, const char *name, const void *bytes,
                         size_t size) {
    int fd = open_entry(folder, name, O_WRONLY | O_CREAT | O_APPEND);
    if (fd < 0)
        return;
    if (has_room(folder, file_facts_of(fd).size + size) && write(fd, bytes, size) != (ssize_t)size)
        unlinkat(folder->fd, name, 0);
    close(fd);
}
