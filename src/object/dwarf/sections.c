#include "object/dwarf/sections.h"

#include "object/elf_section.h"
#include "os/file_facts.h"

#include <fcntl.h>
#include <unistd.h>

/* Enough for a unit's header and its first entry. */
enum { UNIT_HEAD_SIZE = 2048 };
/* A compressed section below this size is unpacked as quickly as it is found in the cache. */
enum { WORTH_CACHING = 32 * 1024 };

/* Also serves as a string table. */
static const char section_names[DEBUG_SECTION_COUNT][20] = {
    ".debug_info",     ".debug_abbrev", ".debug_str",    ".debug_str_offsets", ".debug_line",
    ".debug_line_str", ".debug_addr",   ".debug_ranges", ".debug_rnglists",    ".debug_cu_index",
};

bool debug_sections_exist(const struct binary *file) {
    Elf *elf = binary_begin_elf(file);
    GElf_Shdr header;
    bool exist = elf_section_header(elf, ".debug_info", &header) ||
                 elf_section_header(elf, ".zdebug_info", &header);
    elf_end(elf);
    return exist;
}

/* Returns where it ended. */
static size_t read_info(struct debug_sections *sections, size_t start, size_t size) {
    struct buffer *info = &sections->contents[DEBUG_INFO];
    size = MIN_OF(size, info->count - start);
    binary_read_file(sections->file, sections->info_offset + start, info->items + start, size);
    return start + size;
}

/* With its length field; 0 if there is no unit. */
static size_t unit_size(const struct buffer *info, size_t start) {
    struct cursor unit = cursor_at(cursor_over(info->items, info->count), start);
    uint64_t length = cursor_u32(&unit);
    if (length == UINT32_MAX)
        length = cursor_u64(&unit);
    return length && cursor_bytes(&unit, length) ? info->count - unit.left - start : 0;
}

static bool read_unit_heads(struct debug_sections *sections, Elf *elf) {
    struct buffer *info = &sections->contents[DEBUG_INFO];
    GElf_Shdr header;
    if (!elf_section_header(elf, ".debug_info", &header) || header.sh_flags & SHF_COMPRESSED ||
        header.sh_size > binary_file_size(sections->file) ||
        !elf_section_allocate(info, header.sh_size))
        return false;
    sections->info_offset = header.sh_offset;
    for (size_t start = 0, filled = 0, size = 1; size; start += size) {
        if (filled < info->count && filled < start + UNIT_HEAD_SIZE)
            filled = read_info(sections, start, 2 * UNIT_HEAD_SIZE);
        size = unit_size(info, start);
    }
    return true;
}

/* Anyone can give a file the build ID of another, but not its inode. The time when it was last
 * touched is of no use: perf makes a link to each debug file that it meets. */
static struct buffer cache_key(const struct binary *file, const GElf_Shdr *header) {
    struct file_facts facts = file_facts_of(binary_fd(file));
    const uint64_t numbers[] = {facts.device,  facts.inode,       facts.size,
                                facts.written, header->sh_offset, header->sh_size};
    struct buffer key = {0};
    buffer_append(&key, numbers, sizeof numbers);
    buffer_append_text(&key, binary_build_id(file));
    return key;
}

static bool is_worth_caching(const struct binary *file, const GElf_Shdr *header) {
    return header->sh_flags & SHF_COMPRESSED && header->sh_size >= WORTH_CACHING &&
           binary_fd(file) >= 0 && *binary_build_id(file);
}

static bool read_whole(struct debug_sections *sections, Elf *elf, enum debug_section which,
                       const char *name, struct error *error) {
    const struct binary *file = sections->file;
    struct buffer *contents = &sections->contents[which];
    GElf_Shdr header;
    if (!elf_section_header(elf, name, &header) || !is_worth_caching(file, &header))
        return elf_section_read(file, elf, name, contents, error);
    struct buffer key_bytes = cache_key(file, &header);
    struct cursor key = cursor_over(key_bytes.items, key_bytes.count);
    sections->kept[which] = table_cache_find(name + 1, key);
    bool done = sections->kept[which].bytes || elf_section_read(file, elf, name, contents, error);
    if (contents->count && binary_is_unchanged(file))
        table_cache_keep(name + 1, key, cursor_over(contents->items, contents->count));
    vec_free(&key_bytes);
    return done;
}

static bool read_section(struct debug_sections *sections, Elf *elf, enum debug_section which,
                         enum debug_role role, struct error *error) {
    if (which == DEBUG_INFO && role == DEBUG_MAIN && read_unit_heads(sections, elf))
        return true;
    bool suffixed = role == DEBUG_SPLIT && which != DEBUG_CU_INDEX;
    char *name = xasprintf("%s%s", section_names[which], suffixed ? ".dwo" : "");
    bool done = read_whole(sections, elf, which, name, error);
    free(name);
    return done;
}

bool debug_sections_read(struct debug_sections *sections, const struct binary *file,
                         enum debug_role role, struct error *error) {
    sections->file = file;
    Elf *elf = binary_begin_elf(file);
    bool done = true;
    for (enum debug_section which = 0; done && which < DEBUG_SECTION_COUNT; which++)
        done = read_section(sections, elf, which, role, error);
    elf_end(elf);
    return done && (binary_is_unchanged(file) ||
                    error_set(error, "%s changed while it was read", binary_path(file)));
}

void debug_sections_need(struct debug_sections *sections, Dwarf_Die *entry) {
    const struct buffer *info = &sections->contents[DEBUG_INFO];
    size_t offset = (uintptr_t)entry->addr - (uintptr_t)info->items;
    if (!sections->info_offset || offset >= info->count)
        return;
    size_t start = offset - dwarf_cuoffset(entry);
    if (start > offset || map_get(&sections->whole_units, start))
        return;
    map_put(&sections->whole_units, start, true);
    /* libdw has measured the head already, and must not find other bytes there. */
    size_t size = unit_size(info, start);
    if (size > UNIT_HEAD_SIZE && binary_is_unchanged(sections->file))
        read_info(sections, start + UNIT_HEAD_SIZE, size - UNIT_HEAD_SIZE);
}

void debug_sections_free(struct debug_sections *sections) {
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
        vec_free(&sections->contents[i]);
        cached_table_release(&sections->kept[i]);
    }
    map_free(&sections->whole_units);
}

struct debug_slices debug_sections_slices(const struct debug_sections *sections) {
    struct debug_slices slices;
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        slices.of[i] = sections->kept[i].bytes
                           ? cursor_over(sections->kept[i].bytes, sections->kept[i].size)
                           : cursor_over(sections->contents[i].items, sections->contents[i].count);
    return slices;
}

static bool add_section(Elf *elf, size_t name, GElf_Word type, struct cursor bytes) {
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = section ? elf_newdata(section) : NULL;
    if (!data)
        return false;
    data->d_buf = (void *)bytes.next;
    data->d_size = bytes.left;
    GElf_Shdr header = {.sh_name = (GElf_Word)name, .sh_type = type, .sh_size = bytes.left};
    return gelf_update_shdr(section, &header);
}

/* An ELF file such as one builds in order to write it, which is never written. libelf wants some
 * descriptor all the same, and a binary in memory has none. */
static Elf *begin_unwritten_elf(void) {
    int fd = open("/", O_PATH | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
    elf_cntl(elf, ELF_C_FDDONE);
    close(fd);
    return elf;
}

static Elf *begin_empty_elf(const struct binary *like) {
    Elf *model = binary_begin_elf(like), *elf = begin_unwritten_elf();
    GElf_Ehdr header;
    bool made = elf && gelf_getehdr(model, &header) && gelf_newehdr(elf, gelf_getclass(model));
    header.e_shstrndx = 1;
    made = made && gelf_update_ehdr(elf, &header);
    elf_end(model);
    if (!made)
        elf_end(elf);
    return made ? elf : NULL;
}

bool debug_reader_begin(struct debug_reader *reader, const struct debug_slices *slices,
                        const struct binary *like) {
    *reader = (struct debug_reader){begin_empty_elf(like)};
    size_t no_name = strlen(section_names[0]);
    bool made = reader->elf && add_section(reader->elf, no_name, SHT_STRTAB,
                                           cursor_over(section_names, sizeof section_names));
    for (size_t i = 0; made && i < DEBUG_CU_INDEX; i++)
        if (slices->of[i].left)
            made =
                add_section(reader->elf, i * sizeof section_names[0], SHT_PROGBITS, slices->of[i]);
    reader->dwarf = made ? dwarf_begin_elf(reader->elf, DWARF_C_READ, NULL) : NULL;
    return reader->dwarf;
}

void debug_reader_end(struct debug_reader *reader) {
    dwarf_end(reader->dwarf);
    elf_end(reader->elf);
    *reader = (struct debug_reader){0};
}
