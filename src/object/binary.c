#include "object/binary.h"

#include "base/text.h"
#include "os/file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

struct binary {
    int fd, root_fd;
    struct stat status;
    char *image;
    size_t image_size;
    char *path, *root, *build_id;
    enum arch arch;
    uint64_t entry;
    bool dynamic;
    VEC(GElf_Phdr) segments;
};

static enum arch arch_of(const GElf_Ehdr *header) {
    switch (header->e_machine) {
    case EM_X86_64:
        return ARCH_X86_64;
    case EM_386:
        return ARCH_I386;
    case EM_AARCH64:
        return ARCH_ARM64;
    case EM_ARM:
        return header->e_entry & 1 ? ARCH_THUMB : ARCH_ARM32;
    default:
        return ARCH_UNKNOWN;
    }
}

static void read_segments(struct binary *binary, Elf *elf) {
    size_t count = 0;
    elf_getphdrnum(elf, &count);
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            vec_push(&binary->segments, segment);
        binary->dynamic |= segment.p_type == PT_INTERP;
    }
}

static void read_build_id(struct binary *binary, Elf *elf) {
    const void *bits = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bits);
    struct buffer hex = {0};
    if (size > 0 && size <= 64)
        buffer_append_hex(&hex, bits, (size_t)size);
    binary->build_id = buffer_text(&hex);
}

static struct binary *read_headers(struct binary *binary, struct error *error) {
    elf_version(EV_CURRENT);
    Elf *elf = binary_begin_elf(binary);
    GElf_Ehdr header;
    if (elf && gelf_getehdr(elf, &header)) {
        binary->arch = arch_of(&header);
        binary->entry = header.e_entry;
        read_segments(binary, elf);
        read_build_id(binary, elf);
    } else {
        error_fill(error, 0, false, "%s is not an ELF file", binary->path);
        binary_free(binary);
        binary = NULL;
    }
    elf_end(elf);
    return binary;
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
    if (fstat(fd, &binary->status) == 0)
        return read_headers(binary, error);
    error_fill(error, errno, false, "cannot read %s", path);
    binary_free(binary);
    return NULL;
}

struct binary *binary_from_memory(const void *image, size_t size, const char *name,
                                  struct error *error) {
    struct binary *binary = allocate(-1, name, -1);
    binary->image = xmemdup(image, size);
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
    vec_free(&binary->segments);
    free(binary->image);
    free(binary->path);
    free(binary->root);
    free(binary->build_id);
    free(binary);
}

const char *binary_path(const struct binary *binary) {
    return binary->path;
}

const char *binary_root(const struct binary *binary) {
    return binary->root;
}

const char *binary_build_id(const struct binary *binary) {
    return binary->build_id;
}

enum arch binary_arch(const struct binary *binary) {
    return binary->arch;
}

uint64_t binary_entry(const struct binary *binary) {
    return binary->entry;
}

bool binary_is_dynamic(const struct binary *binary) {
    return binary->dynamic;
}

const uint8_t *binary_image(const struct binary *binary, size_t *size) {
    *size = binary->image_size;
    return (const uint8_t *)binary->image;
}

int binary_fd(const struct binary *binary) {
    return binary->fd;
}

Elf *binary_begin_elf(const struct binary *binary) {
    return binary->image ? elf_memory(binary->image, binary->image_size)
                         : elf_begin(binary->fd, ELF_C_READ, NULL);
}

bool binary_is_unchanged(const struct binary *binary) {
    struct stat now;
    const struct stat *then = &binary->status;
    return binary->image || (fstat(binary->fd, &now) == 0 && now.st_size == then->st_size &&
                             now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
                             now.st_mtim.tv_nsec == then->st_mtim.tv_nsec);
}

/* lld and mold let segments share a page of the file, each at an address of its own. So the
 * mapping's offset does not tell its segment: the executable one that it overlaps does. */
bool binary_bias(const struct binary *binary, uint64_t start, uint64_t size, uint64_t file_offset,
                 uint64_t *bias) {
    const GElf_Phdr *best = NULL;
    uint64_t best_overlap = 0;
    vec_each (segment, &binary->segments) {
        uint64_t from = MAX_OF(segment->p_offset, file_offset);
        uint64_t to = MIN_OF(segment->p_offset + segment->p_filesz, file_offset + size);
        uint64_t overlap = from < to ? (to - from) | (uint64_t)(segment->p_flags & PF_X) << 62 : 0;
        if (overlap > best_overlap) {
            best = segment;
            best_overlap = overlap;
        }
    }
    if (best)
        *bias = start - file_offset + best->p_offset - best->p_vaddr;
    return best;
}

bool binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size) {
    vec_each (segment, &binary->segments) {
        uint64_t within = address - segment->p_vaddr;
        if (within >= segment->p_filesz || size > segment->p_filesz - within)
            continue;
        uint64_t offset = segment->p_offset + within;
        if (!binary->image)
            return file_read_at(binary->fd, offset, bytes, size) == size;
        if (offset > binary->image_size || size > binary->image_size - offset)
            return false;
        memcpy(bytes, binary->image + offset, size);
        return true;
    }
    return false;
}
