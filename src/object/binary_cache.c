#include "object/binary_cache.h"

#include "base/intern.h"
#include "base/text.h"
#include "base/units.h"
#include "os/cache_folder.h"
#include "os/file.h"
#include "os/file_facts.h"

#include <unistd.h>
#include <zlib.h>

enum { DEFAULT_MEGABYTES = 1024, LARGEST_SHARE = 4, SOURCE_LIST_LIMIT = 65536 };

/* The file BUILD_ID.sources is a series of these. */
struct source_record {
    uint64_t path, contents;
};

struct binary_cache {
    struct cache_folder *folder;
    uint64_t limit;
    struct map listed;  /* the builds whose lists of sources have been read */
    struct map kept;    /* the builds that this process has kept */
    struct map sources; /* by build and path: the checksum, or NO_CHECKSUM */
};

enum { NO_CHECKSUM = 1 };

uint64_t cache_size_limit(void) {
    const char *text = getenv(CACHE_SIZE_VARIABLE);
    uint64_t megabytes;
    return (text && text_to_u64(text, &megabytes) ? MIN_OF(megabytes, UINT32_MAX)
                                                  : DEFAULT_MEGABYTES) *
           MIB;
}

struct binary_cache *binary_cache_new(void) {
    struct binary_cache *cache = xcalloc(1, sizeof *cache);
    cache->limit = cache_size_limit();
    return cache;
}

void binary_cache_free(struct binary_cache *cache) {
    if (!cache)
        return;
    cache_folder_close(cache->folder);
    map_free(&cache->listed);
    map_free(&cache->kept);
    map_free(&cache->sources);
    free(cache);
}

static bool open_folder(struct binary_cache *cache, bool create) {
    if (!cache->folder)
        cache->folder = cache_folder_open("binaries", create);
    return cache->folder;
}

/* The build ID may come from a recording, and becomes the name of a file. */
static int open_entry(struct binary_cache *cache, const char *build_id, const char *suffix) {
    if (!*build_id || build_id[strspn(build_id, "0123456789abcdef")] || !open_folder(cache, false))
        return -1;
    char *name = xasprintf("%s%s", build_id, suffix);
    int fd = cache_folder_read(cache->folder, name);
    free(name);
    return fd;
}

static uint64_t hash_text(const char *text) {
    return hash_bytes(text, strlen(text));
}

/* Packages can be installed again, and are not rebuilt from one run to the next. */
static bool is_packaged(const char *path) {
    static const char *const folders[] = {"/usr/",  "/bin/",       "/sbin/",
                                          "/lib/",  "/lib32/",     "/lib64/",
                                          "/snap/", "/nix/store/", "/gnu/store/"};
    if (text_starts_with(path, "/usr/local/") || text_starts_with(path, "/usr/src/"))
        return false;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (text_starts_with(path, folders[i]))
            return true;
    return false;
}

/* Others' files stay out also because anyone can give a binary the build ID of another. */
static bool is_worth_keeping(const struct binary_cache *cache, const struct binary *binary) {
    struct file_facts facts = file_facts_of(binary_fd(binary));
    return facts.is_own && facts.size <= cache->limit / LARGEST_SHARE && *binary_build_id(binary) &&
           !is_packaged(binary_path(binary)) && binary_is_unchanged(binary);
}

/* A stripped binary keeps its build ID. The larger is the more useful. */
static bool has_copy(struct binary_cache *cache, const struct binary *binary) {
    int fd = open_entry(cache, binary_build_id(binary), "");
    if (fd < 0)
        return false;
    bool as_good = file_facts_of(fd).size >= file_facts_of(binary_fd(binary)).size;
    close(fd);
    return as_good;
}

void binary_cache_keep(struct binary_cache *cache, const struct binary *binary) {
    const char *build_id = binary_build_id(binary);
    if (!is_worth_keeping(cache, binary) || !open_folder(cache, true))
        return;
    if (!has_copy(cache, binary))
        cache_folder_copy(cache->folder, build_id, binary_fd(binary), cache->limit);
    map_put(&cache->kept, hash_text(build_id), true);
}

struct binary *binary_cache_find(struct binary_cache *cache, const char *build_id,
                                 const char *path) {
    int fd = open_entry(cache, build_id, "");
    struct binary *binary = fd < 0 ? NULL : binary_open(fd, path, -1, NULL);
    if (binary && text_equal(binary_build_id(binary), build_id))
        return binary;
    binary_free(binary);
    return NULL;
}

/* The length beside a CRC, and never NO_CHECKSUM. Unlike the tables' hash, it is fixed for good. */
static uint64_t checksum(const void *bytes, size_t size) {
    return map_pair((uint32_t)size + 1, (uint32_t)crc32_z(0, bytes, size));
}

static void read_source_list(struct binary_cache *cache, const char *build_id) {
    uint64_t build = hash_text(build_id);
    if (map_get(&cache->listed, build))
        return;
    map_put(&cache->listed, build, true);
    int fd = open_entry(cache, build_id, ".sources");
    if (fd < 0)
        return;
    size_t count = MIN_OF(file_facts_of(fd).size / sizeof(struct source_record), SOURCE_LIST_LIMIT);
    struct source_record *records = xcalloc(count + 1, sizeof *records);
    file_read_at(fd, 0, records, count * sizeof *records);
    for (size_t i = 0; i < count && records[i].contents; i++)
        map_put(&cache->sources, build ^ records[i].path, records[i].contents);
    free(records);
    close(fd);
}

/* Only a file that is older than the binary can be what it was built from. */
static uint64_t checksum_source(const struct binary *binary, const char *file) {
    char *path = xasprintf("%s%s", binary_root(binary), file);
    struct buffer contents = {0};
    bool known = file[0] == '/' && file_facts_at(path).size &&
                 file_read(path, SOURCE_SIZE_LIMIT, &contents, NULL) &&
                 file_facts_at(path).written <= file_facts_of(binary_fd(binary)).written &&
                 binary_is_unchanged(binary);
    uint64_t sum = known ? checksum(contents.items, contents.count) : NO_CHECKSUM;
    vec_free(&contents);
    free(path);
    return sum;
}

static void note_source(struct binary_cache *cache, const struct binary *binary, const char *file) {
    struct source_record record = {.path = checksum(file, strlen(file))};
    uint64_t key = hash_text(binary_build_id(binary)) ^ record.path;
    if (map_get(&cache->sources, key))
        return;
    record.contents = checksum_source(binary, file);
    map_put(&cache->sources, key, record.contents);
    char *name = xasprintf("%s.sources", binary_build_id(binary));
    if (record.contents != NO_CHECKSUM)
        cache_folder_append(cache->folder, name, &record, sizeof record);
    free(name);
}

void binary_cache_note_sources(struct binary_cache *cache, const struct binary *binary,
                               const struct profile_location *locations, size_t count) {
    if (!map_get(&cache->kept, hash_text(binary_build_id(binary))))
        return;
    read_source_list(cache, binary_build_id(binary));
    for (size_t i = 0; i < count; i++)
        note_source(cache, binary, locations[i].file);
}

enum source_match binary_cache_match_source(struct binary_cache *cache, const char *build_id,
                                            const char *file, const struct buffer *contents) {
    read_source_list(cache, build_id);
    uint64_t sum = map_get(&cache->sources, hash_text(build_id) ^ checksum(file, strlen(file)));
    if (sum <= NO_CHECKSUM)
        return SOURCE_UNKNOWN;
    return sum == checksum(contents->items, contents->count) ? SOURCE_SAME : SOURCE_DIFFERS;
}
