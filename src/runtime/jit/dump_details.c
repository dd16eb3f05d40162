#include "runtime/jit/dump_details.h"

#include "base/cursor.h"
#include "base/text.h"

#include <elf.h>

#define SAME_FILE "\xff"

/* V8 adds the size of the ELF header that `perf inject` once put before the code. */
enum { V8_ADDRESS_EXCESS = 64 };

/* A name that V8 has garbled may have NULs in it, so the next entry is known by its address. */
static void skip_to_entry(struct cursor *entries, uint64_t start, uint64_t size) {
    for (struct cursor ahead = *entries; entries->left && cursor_u64(&ahead) - start > size;
         ahead = *entries)
        cursor_u8(entries);
}

/* Entries give the address at which a line begins. `garbled_size` is that of the code, if file
 * names may be garbled; else 0. */
static struct source_line find_line(struct cursor entries, uint64_t address,
                                    uint64_t garbled_size) {
    struct source_line found = {0};
    uint64_t found_at = 0;
    const char *file = "";
    uint64_t start = cursor_u64(&entries);
    for (uint64_t count = cursor_u64(&entries); count > 0; count--) {
        uint64_t at = cursor_u64(&entries);
        uint32_t line = cursor_u32(&entries);
        cursor_u32(&entries); /* a column */
        const char *name = cursor_string(&entries);
        if (entries.failed)
            break;
        if (garbled_size)
            skip_to_entry(&entries, start + V8_ADDRESS_EXCESS, garbled_size);
        file = text_equal(name, SAME_FILE) ? file : name;
        if (at <= address && at >= found_at) {
            found = (struct source_line){file, line};
            found_at = at;
        }
    }
    return found;
}

struct source_line dump_line_at(const struct jitdump *dump, const struct piece *piece,
                                uint64_t address, struct arena *arena) {
    struct buffer body = {0};
    struct source_line found = {0};
    address += piece->loaded_at - piece->start + (dump->of_v8 ? V8_ADDRESS_EXCESS : 0);
    if (piece->lines_at && jitdump_read_record(dump, piece->lines_at, &body))
        found =
            find_line(cursor_over(body.items, body.count), address, dump->of_v8 ? piece->size : 0);
    if (found.file)
        found.file = arena_strdup(arena, found.file);
    vec_free(&body);
    return found;
}

/* The specification puts the header before the frames, and runtimes put it after them. A header
 * begins with its version and an encoding, which as the length of a first entry are too much. */
static struct cursor frames_of(struct cursor body) {
    uint64_t size = cursor_u64(&body), header_size = cursor_u64(&body);
    cursor_u64(&body); /* how much of it is mapped */
    struct cursor data = cursor_take(&body, size), first = data;
    if (header_size > size)
        return (struct cursor){0};
    if (cursor_u32(&first) > size)
        cursor_bytes(&data, header_size);
    return cursor_take(&data, size - header_size);
}

struct image_headers {
    Elf64_Ehdr file;
    Elf64_Shdr sections[3];
    char names[16];
};

/* Frames refer to the code as if they followed it, at the next multiple of 8. */
static struct image_headers headers_for(const struct piece *piece, size_t size, enum arch arch) {
    return (struct image_headers){
        .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                             EV_CURRENT},
                 .e_type = ET_DYN,
                 .e_machine = arch == ARCH_ARM64 ? EM_AARCH64 : EM_X86_64,
                 .e_version = EV_CURRENT,
                 .e_shoff = offsetof(struct image_headers, sections),
                 .e_ehsize = sizeof(Elf64_Ehdr),
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = 3,
                 .e_shstrndx = 1},
        .sections = {[1] = {.sh_type = SHT_STRTAB,
                            .sh_offset = offsetof(struct image_headers, names),
                            .sh_size = sizeof "\0.eh_frame"},
                     [2] = {.sh_name = 1,
                            .sh_type = SHT_PROGBITS,
                            .sh_flags = SHF_ALLOC,
                            .sh_addr = piece->start + (piece->size + 7) / 8 * 8,
                            .sh_offset = sizeof(struct image_headers),
                            .sh_size = size}},
        .names = "\0.eh_frame",
    };
}

struct binary *dump_unwind_table(const struct jitdump *dump, const struct piece *piece,
                                 enum arch arch) {
    struct buffer body = {0}, image = {0};
    struct cursor frames = {0};
    struct binary *binary = NULL;
    if (piece->unwind_at && arch != ARCH_I386 && jitdump_read_record(dump, piece->unwind_at, &body))
        frames = frames_of(cursor_over(body.items, body.count));
    if (frames.left) {
        struct image_headers headers = headers_for(piece, frames.left, arch);
        buffer_append(&image, &headers, sizeof headers);
        buffer_append(&image, frames.next, frames.left);
        binary = binary_from_memory(image.items, image.count, "", NULL);
    }
    vec_free(&image);
    vec_free(&body);
    return binary;
}
