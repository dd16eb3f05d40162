#include "object/elf_section.h"

#include "base/text.h"
#include "base/units.h"
#include "object/inflate.h"

#include <zstd.h>

#define SECTION_SIZE_LIMIT (4096 * MIB)

enum { COMPRESSED_BY_ZLIB = 1, COMPRESSED_BY_ZSTD = 2, COMPRESSION_RATIO_LIMIT = 1032 };

/* Zeros after the contents, which end a last string or number that is cut short. */
enum { PADDING = 16 };

struct packing {
    uint32_t method;
    uint64_t size;
};

Elf_Scn *elf_find_section(Elf *elf, const char *name) {
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *found =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (found && header.sh_type != SHT_NOBITS && text_equal(found, name))
            return section;
    }
    return NULL;
}

bool elf_section_header(Elf *elf, const char *name, GElf_Shdr *header) {
    Elf_Scn *section = elf_find_section(elf, name);
    return section && gelf_getshdr(section, header) && header->sh_size;
}

struct address_range elf_section_range(Elf *elf, const char *name) {
    GElf_Shdr header;
    return elf_section_header(elf, name, &header)
               ? (struct address_range){header.sh_addr, header.sh_addr + header.sh_size}
               : (struct address_range){0};
}

bool elf_section_allocate(struct buffer *contents, uint64_t size) {
    uint8_t *bytes = size <= SECTION_SIZE_LIMIT ? calloc(size + PADDING, 1) : NULL;
    if (bytes)
        *contents = (struct buffer){bytes, size, size + PADDING};
    return bytes;
}

static bool read_stored(const struct binary *binary, const GElf_Shdr *header,
                        struct buffer *contents) {
    return header->sh_size <= binary_file_size(binary) &&
           elf_section_allocate(contents, header->sh_size) &&
           binary_read_file(binary, header->sh_offset, contents->items, contents->count);
}

static struct packing read_packing(struct cursor *stored, Elf *elf) {
    size_t word_size = elf_word_size(elf);
    struct packing packing = {.method = (uint32_t)cursor_uint(stored, word_size)};
    packing.size = cursor_uint(stored, word_size);
    cursor_bytes(stored, word_size);
    return packing;
}

/* "ZLIB", and the size with its highest byte first. */
static struct packing read_old_packing(struct cursor *stored) {
    cursor_bytes(stored, 4);
    return (struct packing){COMPRESSED_BY_ZLIB, __builtin_bswap64(cursor_u64(stored))};
}

/* 0 for a claim that is mere damage: neither libelf nor perch tries to meet it. */
static uint64_t unpacked_size(const struct binary *binary, Elf *elf, const GElf_Shdr *header) {
    uint8_t bytes[sizeof(Elf64_Chdr)] = {0};
    struct cursor head = cursor_over(bytes, sizeof bytes);
    binary_read_file(binary, header->sh_offset, bytes, MIN_OF(sizeof bytes, header->sh_size));
    struct packing packing =
        header->sh_flags & SHF_COMPRESSED ? read_packing(&head, elf) : read_old_packing(&head);
    bool is_known = packing.method == COMPRESSED_BY_ZLIB || packing.method == COMPRESSED_BY_ZSTD;
    uint64_t stored = MIN_OF(header->sh_size, binary_file_size(binary));
    return is_known && packing.size / COMPRESSION_RATIO_LIMIT <= stored ? packing.size : 0;
}

/* The names come second, as they may be in a compressed section themselves. */
uint64_t elf_sections_unpacked_size(const struct binary *binary, Elf *elf) {
    uint64_t sum = 0, limit = binary_unpacked_limit(binary);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; sum <= limit && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED &&
            header.sh_type != SHT_NOBITS)
            sum += unpacked_size(binary, elf, &header);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; sum <= limit && (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && text_starts_with(name, ".zdebug") && header.sh_type != SHT_NOBITS)
            sum += unpacked_size(binary, elf, &header);
    }
    return sum;
}

static bool unpack(struct cursor stream, struct packing packing, struct buffer *contents) {
    if (stream.failed || packing.size / COMPRESSION_RATIO_LIMIT > stream.left ||
        !elf_section_allocate(contents, packing.size))
        return false;
    if (packing.method == COMPRESSED_BY_ZLIB)
        return inflate_exactly(stream, contents->items, contents->count);
    return packing.method == COMPRESSED_BY_ZSTD &&
           ZSTD_decompress(contents->items, contents->count, stream.next, stream.left) ==
               contents->count;
}

static bool read_packed(const struct binary *binary, Elf *elf, const GElf_Shdr *header,
                        struct buffer *contents) {
    struct buffer stored = {0};
    bool done = read_stored(binary, header, &stored);
    struct cursor stream = cursor_over(stored.items, stored.count);
    struct packing packing =
        header->sh_flags & SHF_COMPRESSED ? read_packing(&stream, elf) : read_old_packing(&stream);
    done = done && unpack(stream, packing, contents);
    vec_free(&stored);
    return done;
}

static bool find_old_style(Elf *elf, const char *name, GElf_Shdr *header) {
    char *old_name = xasprintf(".z%s", name + 1);
    bool found = text_starts_with(name, ".debug") && elf_section_header(elf, old_name, header);
    free(old_name);
    return found;
}

bool elf_section_read(const struct binary *binary, Elf *elf, const char *name,
                      struct buffer *contents, struct error *error) {
    GElf_Shdr header;
    bool found = elf_section_header(elf, name, &header);
    if (!found && !find_old_style(elf, name, &header))
        return true;
    if (found && !(header.sh_flags & SHF_COMPRESSED) ? read_stored(binary, &header, contents)
                                                     : read_packed(binary, elf, &header, contents))
        return true;
    vec_free(contents);
    return error_set(error, "the section %s of %s is damaged", name, binary_path(binary));
}
