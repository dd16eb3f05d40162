#include "recorder/mapped_file.h"

#include "base/text.h"
#include "object/perf_cache.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/process_memory.h"
#include "sampler/pe_map.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define VDSO_SIZE_LIMIT (256 * KIB)

static bool is_same_as_ours(int pid, const char *entry) {
    char theirs_path[64], ours_path[64];
    snprintf(theirs_path, sizeof theirs_path, "/proc/%d/%s", pid, entry);
    snprintf(ours_path, sizeof ours_path, "/proc/self/%s", entry);
    struct stat theirs, ours;
    return stat(theirs_path, &theirs) != 0 || stat(ours_path, &ours) != 0 ||
           (theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino);
}

static int open_foreign_root(int pid) {
    if (!pid || (is_same_as_ours(pid, "ns/mnt") && is_same_as_ours(pid, "root")))
        return -1;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/root", pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* An inode's number outlives its contents, so one that changed after it was mapped is refused. */
static bool has_mapped_inode(const struct mapped_file *file, int fd) {
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_ino != file->map->inode)
        return false;
    const struct timespec *change = status.st_nlink ? &status.st_ctim : &status.st_mtim;
    uint64_t changed = (uint64_t)change->tv_sec * SECOND + (uint64_t)change->tv_nsec,
             now = clock_wall();
    return !file->time || changed > now || now - changed >= clock_monotonic() - file->time;
}

static struct binary *try_path(const struct mapped_file *file, int pid, char *path, int *errnum) {
    int fd = file_open_foreign(path);
    if (fd < 0 && errno != ENOENT && *errnum == ENOENT && !pid)
        *errnum = errno;
    free(path);
    if (fd < 0)
        return NULL;
    if (!*file->build_id && file->map->inode && !has_mapped_inode(file, fd)) {
        close(fd);
        return NULL;
    }
    struct binary *binary = binary_open(fd, file->path, open_foreign_root(pid), NULL);
    if (!binary && !*file->build_id)
        *errnum = ENOEXEC;
    if (binary && *file->build_id && !text_starts_with(binary_build_id(binary), file->build_id)) {
        binary_free(binary);
        return NULL;
    }
    return binary;
}

static struct binary *try_root(const struct mapped_file *file, int pid, int *errnum) {
    return pid ? try_path(file, pid, xasprintf("/proc/%d/root%s", pid, file->path), errnum) : NULL;
}

/* The kernel's own links reach a file that has no name any more. */
static struct binary *try_links(const struct mapped_file *file, int *errnum) {
    const struct raw_map *map = file->map;
    if (!file->pid || (!*file->build_id && !map->inode))
        return NULL;
    char *path = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->pid, map->start,
                           map->start + map->size);
    struct binary *binary = try_path(file, file->pid, path, errnum);
    return binary ? binary
                  : try_path(file, file->pid, xasprintf("/proc/%d/exe", file->pid), errnum);
}

static struct binary *try_perf_cache(const struct mapped_file *file, const char *kind) {
    int errnum = 0;
    char *path = perf_cache_path(file->build_id, kind);
    return path ? try_path(file, 0, path, &errnum) : NULL;
}

static struct binary *open_file(const struct mapped_file *file, struct error *error) {
    int errnum = ENOENT;
    struct binary *binary = try_root(file, file->pid, &errnum);
    if (!binary)
        binary = try_links(file, &errnum);
    if (!binary && !file->map->foreign)
        binary = try_path(file, 0, xstrdup(file->path), &errnum);
    if (!binary)
        binary = try_root(file, file->parent_pid, &errnum);
    if (!binary)
        binary = try_perf_cache(file, "elf");
    if (text_starts_with(file->path, "/memfd:") && !*file->build_id)
        errnum = ENOEXEC;
    if (!binary && errnum == ENOENT)
        error_fill(error, 0, false, "%s was replaced or deleted, or is not on this machine",
                   file->path);
    else if (!binary)
        error_fill(error, errnum, false, "cannot read %s", file->path);
    return binary;
}

static struct binary *open_vdso(const struct mapped_file *file) {
    const struct raw_map *map = file->map;
    if (map->size > VDSO_SIZE_LIMIT || map->foreign)
        return NULL;
    /* All 64-bit processes have the same one, and perch's own cannot have gone away. */
    bool like_ours = map->start > UINT32_MAX;
    uint8_t *image = xmalloc(map->size);
    size_t size = like_ours
                      ? process_memory_read(getpid(), getauxval(AT_SYSINFO_EHDR), image, map->size)
                      : process_memory_read(file->pid, map->start, image, map->size);
    struct binary *binary = size ? binary_from_memory(image, size, file->path, NULL) : NULL;
    free(image);
    if (binary && text_starts_with(binary_build_id(binary), file->build_id))
        return binary;
    binary_free(binary);
    return try_perf_cache(file, "vdso");
}

bool mapped_file_is_anonymous(const char *path) {
    return (*path != '/' && !text_equal(path, "[vdso]")) || text_starts_with(path, "/dev/zero") ||
           text_starts_with(path, "/anon_hugepage") || text_starts_with(path, "/SYSV");
}

struct binary *mapped_file_open(const struct mapped_file *file, struct error *error) {
    if (*file->path == '/')
        return open_file(file, error);
    struct binary *vdso = open_vdso(file);
    if (!vdso)
        error_fill(error, 0, false, "the vDSO could not be read");
    return vdso;
}

/* Wine reads the sections that a PE file does not align to pages into anonymous memory. The page of
 * headers before the code is mapped from the file all the same. */
char *mapped_file_find_image(int pid, struct raw_map *map) {
    enum { IMAGE_ALIGNMENT = 0x10000, HEADERS_SIZE = 0x1000 };
    if (*map->path || map->start % IMAGE_ALIGNMENT != HEADERS_SIZE)
        return NULL;
    uint64_t base = map->start - HEADERS_SIZE;
    char link[96], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, base, map->start);
    struct raw_map image = {0};
    if (readlink(link, path, sizeof path - 1) <= 0 || !pe_map_describe(pid, base, &image) ||
        image.size < HEADERS_SIZE + map->size)
        return NULL;
    char *kept = xstrdup(path);
    image.size = HEADERS_SIZE + map->size;
    image.path = kept;
    *map = image;
    return kept;
}
