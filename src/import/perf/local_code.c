#include "import/perf/local_code.h"

#include "base/text.h"
#include "base/units.h"
#include "object/perf_cache.h"
#include "os/clock.h"
#include "os/file.h"

#include <elf.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define RUNNING_KALLSYMS "/proc/kallsyms"

enum { GENERATION_OFFSET = 48, ANCHOR_LINE_LIMIT = 20000, CLOCK_DRIFT_DIVISOR = 2000 };

/* Whether nothing in the header speaks against it. */
static bool may_be_this_system(const struct perf_header *header) {
    struct utsname system = {0};
    uname(&system);
    return !*header->host || text_equal(header->host, system.nodename);
}

/* The latest that `time` can have been, since 1970. perf's clock counts from boot but is not
 * steered; a time of an earlier boot comes out later than it was, which is still a bound. */
static uint64_t latest_wall_time(const struct perf_header *header, uint64_t time,
                                 uint64_t written) {
    if (!time)
        return written;
    if (header->wall_offset)
        return time + header->wall_offset;
    uint64_t now = clock_monotonic();
    return MIN_OF(written, clock_wall() - now + time + SECOND + now / CLOCK_DRIFT_DIVISOR);
}

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* When perf ends, it links each binary into its cache, which changes the inode's time alone. */
static bool is_unchanged(const struct stat *status, uint64_t mapped, uint64_t written) {
    bool may_be_linked = status->st_nlink > 1 && nanoseconds(status->st_mtim) <= mapped;
    return nanoseconds(status->st_ctim) <= (may_be_linked ? MAX_OF(mapped, written) : mapped);
}

/* A rebuilt file often gets its old inode number back, but never its generation or its time. */
static bool is_same_inode(const struct raw_map *map, uint32_t generation, uint64_t mapped,
                          uint64_t written) {
    int fd = file_open_foreign(map->path);
    if (fd < 0)
        return false;
    struct stat status;
    unsigned long current = 0;
    bool same = fstat(fd, &status) == 0 && status.st_ino == map->inode &&
                is_unchanged(&status, mapped, written) &&
                (!generation || ioctl(fd, FS_IOC_GETVERSION, &current) != 0 ||
                 (uint32_t)current == generation);
    close(fd);
    return same;
}

static void give_build_id(struct raw_map *map, const struct perf_build_id *id) {
    if (!id || map->build_id_size)
        return;
    memcpy(map->build_id, id->bytes, id->size);
    map->build_id_size = id->size;
    map->inode = 0;
}

void local_code_identify_file(const struct perf_header *header, const struct perf_record *record,
                              struct perf_dates dates, struct raw_event *event) {
    struct raw_map *map = &event->map;
    bool is_vdso = text_equal(map->path, "[vdso]");
    bool is_compat = is_vdso && map->start <= UINT32_MAX && perf_header_arch(header) != ARCH_I386;
    give_build_id(map, perf_header_build_id(header, is_compat ? "[vdso32]" : map->path));
    if (map->build_id_size)
        return;
    struct utsname system = {0};
    struct cursor generation = cursor_at(record->body, GENERATION_OFFSET);
    /* perf gives no time for what was mapped before it began. */
    uint64_t mapped =
        latest_wall_time(header, event->time ? event->time : dates.first_sample, dates.written);
    if (!may_be_this_system(header))
        map->foreign = true;
    else if (is_vdso)
        map->foreign = uname(&system) != 0 || !text_equal(header->release, system.release);
    else
        map->foreign =
            !map->inode || !is_same_inode(map, cursor_u32(&generation), mapped, dates.written);
}

/* The kernel's own mapping is named after a symbol, whose address it has in place of an offset. */
void local_kernel_learn(struct local_kernel *kernel, const struct raw_map *map) {
    if (!text_starts_with(map->path, PERF_KERNEL_NAME)) {
        kernel->has_modules |= strstr(map->path, ".ko") || map->path[0] == '[';
        return;
    }
    snprintf(kernel->anchor, sizeof kernel->anchor, "%s", map->path + strlen(PERF_KERNEL_NAME));
    kernel->anchor_address = map->file_offset;
    kernel->build_id.size = map->build_id_size;
    memcpy(kernel->build_id.bytes, map->build_id, map->build_id_size);
}

static bool has_running_build_id(const struct perf_build_id *id) {
    struct buffer bytes = {0};
    file_read("/sys/kernel/notes", MIB, &bytes, NULL);
    bool found = false;
    for (struct cursor notes = cursor_over(bytes.items, bytes.count); notes.left && !found;) {
        uint64_t name_size = cursor_u32(&notes), size = cursor_u32(&notes),
                 type = cursor_u32(&notes);
        cursor_bytes(&notes, (name_size + 3) & ~UINT64_C(3));
        const uint8_t *value = cursor_bytes(&notes, (size + 3) & ~UINT64_C(3));
        found = value && type == NT_GNU_BUILD_ID && size >= id->size &&
                !memcmp(value, id->bytes, id->size);
    }
    vec_free(&bytes);
    return found;
}

static bool is_running(const struct local_kernel *kernel, const struct perf_header *header) {
    struct utsname system = {0};
    if (kernel->build_id.size)
        return has_running_build_id(&kernel->build_id);
    return uname(&system) == 0 && text_equal(header->host, system.nodename) &&
           text_equal(header->release, system.release);
}

/* The anchor is among the first symbols, and reading all of them is dear. */
static bool has_anchor(const struct local_kernel *kernel, const char *path) {
    int fd = path ? file_open_regular(path) : -1;
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    if (!file)
        return false;
    char line[1024], ending[sizeof kernel->anchor + 2];
    snprintf(ending, sizeof ending, " %s\n", kernel->anchor);
    uint64_t address = 0;
    for (int i = 0; i < ANCHOR_LINE_LIMIT && !address && fgets(line, sizeof line, file); i++)
        if (text_ends_with(line, ending))
            address = strtoull(line, NULL, 16);
    fclose(file);
    return address && address == kernel->anchor_address;
}

static char *cached_kallsyms(const struct local_kernel *kernel) {
    struct buffer id = {0};
    buffer_append_hex(&id, kernel->build_id.bytes, kernel->build_id.size);
    char *path = perf_cache_path(buffer_text(&id), "kallsyms");
    vec_free(&id);
    if (has_anchor(kernel, path))
        return path;
    free(path);
    return NULL;
}

/* perf's copy of the list is quicker to read, but modules may have moved since it was made. */
void local_kernel_find(struct local_kernel *kernel, const struct perf_header *header) {
    const struct perf_build_id *listed = perf_header_build_id(header, PERF_KERNEL_NAME);
    if (listed && !kernel->build_id.size)
        kernel->build_id = *listed;
    kernel->kallsyms = cached_kallsyms(kernel);
    if (kernel->kallsyms && !kernel->has_modules)
        return;
    if (!is_running(kernel, header)) {
        kernel->problem = "the kernel that perf sampled is not the one running here";
    } else if (!has_anchor(kernel, RUNNING_KALLSYMS)) {
        kernel->problem = "the kernel has moved since perf sampled it, or hides its addresses";
    } else {
        free(kernel->kallsyms);
        kernel->kallsyms = xstrdup(RUNNING_KALLSYMS);
        file_read("/proc/modules", 16 * MIB, &kernel->modules, NULL);
        buffer_text(&kernel->modules);
    }
}

/* A line of /proc/modules is "NAME SIZE USERS NEEDED-BY STATE 0xADDRESS". */
static bool is_loaded_there(const struct local_kernel *kernel, const struct raw_map *map) {
    char name[128], address[32];
    const char *file = path_basename(map->path) + (map->path[0] == '[');
    snprintf(name, sizeof name, "%.*s ", (int)strcspn(file, ".]"), file);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    snprintf(address, sizeof address, " 0x%" PRIx64, map->start);
    const char *modules = (const char *)kernel->modules.items;
    const char *line = kernel->modules.count ? strstr(modules, address) : NULL;
    while (line && line > modules && line[-1] != '\n')
        line--;
    return line && text_starts_with(line, name);
}

void local_kernel_identify(const struct local_kernel *kernel, struct raw_map *map) {
    if (text_starts_with(map->path, PERF_KERNEL_NAME))
        map->path = "[kernel]";
    else
        map->foreign = !is_loaded_there(kernel, map);
}

void local_kernel_free(struct local_kernel *kernel) {
    free(kernel->kallsyms);
    vec_free(&kernel->modules);
}
