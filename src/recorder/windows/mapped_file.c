#include "recorder/mapped_file.h"

#include "object/pe/file.h"
#include "object/pe/identity.h"
#include "os/file.h"

#include <errno.h>

bool mapped_file_is_anonymous(const char *path) {
    return !*path;
}

static bool is_mapped_build(const struct binary *binary, const struct raw_map *map) {
    struct pe_file file;
    pe_file_open(&file, binary);
    bool matches = map->build_id_size
                       ? pe_identity_matches(&file.headers, map->build_id, map->build_id_size)
                       : file.headers.stamp.image_size == map->size;
    pe_file_close(&file);
    return matches;
}

/* A loaded image cannot be written to, but it can be renamed and another put in its place. */
struct binary *mapped_file_open(const struct mapped_file *file, struct error *error) {
    int fd = file_open_regular(file->path);
    if (fd < 0) {
        error_fill(error, errno, false, "cannot read %s", file->path);
        return NULL;
    }
    struct binary *binary = binary_open(fd, file->path, -1, NULL);
    if (binary && is_mapped_build(binary, file->map))
        return binary;
    binary_free(binary);
    error_fill(error, 0, false, "%s is not the file that was loaded", file->path);
    return NULL;
}

char *mapped_file_find_image(int pid, struct raw_map *map) {
    return NULL;
}
