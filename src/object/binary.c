#include "object/binary.h"

#include "base/units.h"
#include "object/format.h"
#include "os/file.h"
#include "os/file_facts.h"

#include <errno.h>
#include <unistd.h>

/* libdw reads the operand of a table's last instruction even if the table ends before it. */
enum { IMAGE_PADDING = 16 };

struct binary {
    int fd, root_fd;
    struct file_facts facts;
    char *image;
    size_t image_size;
    char *path, *root;
    const struct object_format *format;
    struct binary_layout layout;
};

/* Debug information shrinks to a fifth or so. */
uint64_t binary_unpacked_limit(const struct binary *binary) {
    return 16 * MIB + 32 * binary_file_size(binary);
}

static bool read_layout(struct binary *binary, struct error *error) {
    for (const struct object_format *const *format = object_formats; *format; format++) {
        binary->format = *format;
        if (binary->format->read_layout(binary, &binary->layout))
            return binary->layout.unpacked_size <= binary_unpacked_limit(binary) ||
                   error_system(error, EFBIG, "cannot unpack the sections of %s", binary->path);
    }
    return error_set(error, "%s is not %s", binary->path, object_formats_phrase);
}

static struct binary *read_headers(struct binary *binary, struct error *error) {
    if (read_layout(binary, error))
        return binary;
    binary_free(binary);
    return NULL;
}

static struct binary *allocate(int fd, const char *path, int root_fd) {
    struct binary *binary = xcalloc(1, sizeof *binary);
    binary->fd = fd;
    binary->root_fd = root_fd;
    binary->path = xstrdup(path);
    binary->root = root_fd < 0 ? xstrdup("") : xasprintf("/proc/self/fd/%d", root_fd);
    return binary;
}

struct binary *binary_open(int fd, const char *path, int root_fd, struct error *error) {
    struct binary *binary = allocate(fd, path, root_fd);
    binary->facts = file_facts_of(fd);
    return read_headers(binary, error);
}

struct binary *binary_from_memory(const void *image, size_t size, const char *name,
                                  struct error *error) {
    struct binary *binary = allocate(-1, name, -1);
    binary->image = xcalloc(1, size + IMAGE_PADDING);
    if (size)
        memcpy(binary->image, image, size);
    binary->image_size = size;
    return read_headers(binary, error);
}

void binary_free(struct binary *binary) {
    if (!binary)
        return;
    if (binary->fd >= 0)
        close(binary->fd);
    if (binary->root_fd >= 0)
        close(binary->root_fd);
    vec_free(&binary->layout.segments);
    free(binary->image);
    free(binary->path);
    free(binary->root);
    free(binary->layout.build_id);
    free(binary);
}

const char *binary_path(const struct binary *binary) {
    return binary->path;
}

const char *binary_root(const struct binary *binary) {
    return binary->root;
}

const char *binary_build_id(const struct binary *binary) {
    return binary->layout.build_id;
}

enum arch binary_arch(const struct binary *binary) {
    return binary->layout.arch;
}

uint64_t binary_entry(const struct binary *binary) {
    return binary->layout.entry;
}

const uint8_t *binary_image(const struct binary *binary, size_t *size) {
    *size = binary->image_size;
    return (const uint8_t *)binary->image;
}

int binary_fd(const struct binary *binary) {
    return binary->fd;
}

const struct object_format *binary_format(const struct binary *binary) {
    return binary->format;
}

struct stepper *binary_stepper_new(const struct binary *binary) {
    return binary->format->stepper_new(binary);
}

bool binary_is_unchanged(const struct binary *binary) {
    if (binary->image)
        return true;
    struct file_facts now = file_facts_of(binary->fd);
    return now.size == binary->facts.size && now.written == binary->facts.written;
}

/* lld and mold let segments share a page of the file, each at an address of its own. So the
 * mapping's offset does not tell its segment: the executable one that it overlaps does. */
bool binary_bias(const struct binary *binary, uint64_t start, uint64_t size, uint64_t file_offset,
                 uint64_t *bias) {
    if (binary->layout.is_mapped_whole && !file_offset) {
        *bias = start;
        return true;
    }
    const struct segment *best = NULL;
    uint64_t best_overlap = 0;
    vec_each (segment, &binary->layout.segments) {
        uint64_t from = MAX_OF(segment->file_offset, file_offset);
        uint64_t to = MIN_OF(segment->file_offset + segment->size, file_offset + size);
        uint64_t overlap = from < to ? (to - from) | (uint64_t)segment->is_code << 62 : 0;
        if (overlap > best_overlap) {
            best = segment;
            best_overlap = overlap;
        }
    }
    if (best)
        *bias = start - file_offset + best->file_offset - best->address;
    return best;
}

uint64_t binary_file_size(const struct binary *binary) {
    return binary->image ? binary->image_size : binary->facts.size;
}

bool binary_read_file(const struct binary *binary, uint64_t offset, void *bytes, size_t size) {
    if (!binary->image)
        return file_read_at(binary->fd, offset, bytes, size) == size;
    if (offset > binary->image_size || size > binary->image_size - offset)
        return false;
    memcpy(bytes, binary->image + offset, size);
    return true;
}

bool binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size) {
    vec_each (segment, &binary->layout.segments) {
        uint64_t within = address - segment->address;
        if (within < segment->size && size <= segment->size - within)
            return binary_read_file(binary, segment->file_offset + within, bytes, size);
    }
    return false;
}
