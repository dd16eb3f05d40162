#include "object/elf_functions.h"

#include "base/cursor.h"
#include "base/search.h"
#include "base/text.h"
#include "base/units.h"
#include "object/elf_section.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

enum { INDEX_HEADER_SIZE = 12, INDEX_SIZE_LIMIT = 256 * MIB };

/* A row of .eh_frame_hdr, relative to that section. */
struct index_entry {
    int32_t start, description;
};

struct elf_functions {
    const struct binary *binary;
    bool loaded;
    uint64_t index_address;
    VEC(struct index_entry) index;
    VEC(struct address_range) scanned; /* from tables that have no index */
};

static bool read_index_at(struct elf_functions *functions, const GElf_Phdr *segment) {
    static const uint8_t usual_form[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                         DW_EH_PE_datarel | DW_EH_PE_sdata4};
    uint8_t header[INDEX_HEADER_SIZE];
    if (!binary_read(functions->binary, segment->p_vaddr, header, sizeof header) ||
        memcmp(header, usual_form, sizeof usual_form) != 0)
        return false;
    struct cursor fields = cursor_at(cursor_over(header, sizeof header), 8);
    size_t count = cursor_u32(&fields), size = count * sizeof(struct index_entry);
    if (size > segment->p_filesz || size > INDEX_SIZE_LIMIT)
        return false;
    vec_reserve(&functions->index, count);
    functions->index_address = segment->p_vaddr;
    if (binary_read(functions->binary, segment->p_vaddr + sizeof header, functions->index.items,
                    size))
        functions->index.count = count;
    return functions->index.count;
}

static bool read_index(struct elf_functions *functions, Elf *elf) {
    size_t count = 0;
    elf_getphdrnum(elf, &count);
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME)
            return read_index_at(functions, &segment);
    return false;
}

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding, size_t word_size) {
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
        return cursor_uint(cursor, word_size);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_u32(cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

static uint8_t address_encoding(const Dwarf_CIE *cie, size_t word_size) {
    struct cursor data = cursor_over(cie->augmentation_data, cie->augmentation_data_size);
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return cursor_u8(&data);
        if (*letter == 'L')
            cursor_u8(&data);
        else if (*letter == 'P')
            read_encoded(&data, cursor_u8(&data), word_size);
    }
    return DW_EH_PE_absptr;
}

static void scan_section(struct elf_functions *functions, Elf *elf, const char *name) {
    Elf_Scn *section = elf_find_section(elf, name);
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header) ||
        ((header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0))
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
    size_t word_size = elf_word_size(elf);
    bool is_eh = text_equal(name, ".eh_frame");
    Dwarf_CFI_Entry entry, common;
    Dwarf_Off next, unused;
    for (Dwarf_Off at = 0; data && !dwarf_next_cfi(identity, data, is_eh, at, &next, &entry);
         at = next) {
        if (dwarf_cfi_cie_p(&entry) ||
            dwarf_next_cfi(identity, data, is_eh, entry.fde.CIE_pointer, &unused, &common) != 0 ||
            !dwarf_cfi_cie_p(&common))
            continue;
        uint8_t encoding = address_encoding(&common.cie, word_size);
        struct cursor fields =
            cursor_over(entry.fde.start, (size_t)(entry.fde.end - entry.fde.start));
        uint64_t start = read_encoded(&fields, encoding, word_size);
        uint64_t size = read_encoded(&fields, encoding, word_size);
        if ((encoding & 0x70) == DW_EH_PE_pcrel)
            start += header.sh_addr + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
        if (!fields.failed && start && size)
            vec_push(&functions->scanned, (struct address_range){start, start + size});
    }
}

static int by_start(const void *a, const void *b) {
    return ORDER_OF(((const struct address_range *)a)->start,
                    ((const struct address_range *)b)->start);
}

static void load(struct elf_functions *functions) {
    functions->loaded = true;
    Elf *elf = binary_begin_elf(functions->binary);
    if (elf && !read_index(functions, elf))
        scan_section(functions, elf, ".eh_frame");
    scan_section(functions, elf, ".debug_frame");
    vec_sort(&functions->scanned, by_start);
    elf_end(elf);
    if (!binary_is_unchanged(functions->binary))
        functions->index.count = functions->scanned.count = 0;
}

/* The size follows the start in a function's description. The index tells how wide they are: a
 * four-byte start is the one that agrees with it. */
static uint64_t described_size(const struct elf_functions *functions, uint64_t description,
                               uint64_t start) {
    enum { START_OFFSET = 8 };
    uint8_t bytes[16] = {0};
    uint64_t at = description + START_OFFSET;
    if (!binary_read(functions->binary, at, bytes, 16) &&
        !binary_read(functions->binary, at, bytes, 8))
        return 0;
    struct cursor narrow = cursor_over(bytes, 8), wide = cursor_over(bytes, 16);
    uint64_t wide_start = cursor_u64(&wide), wide_size = cursor_u64(&wide);
    if (wide_start == start || wide_start + at == start)
        return wide_size;
    uint32_t narrow_start = cursor_u32(&narrow);
    return narrow_start == start || at + (int32_t)narrow_start == start ? cursor_u32(&narrow) : 0;
}

static const struct index_entry *index_entry_before(const struct elf_functions *functions,
                                                    uint64_t address) {
    size_t before =
        COUNT_WHILE(functions->index.count, i,
                    functions->index_address + functions->index.items[i].start <= address);
    return before ? &functions->index.items[before - 1] : NULL;
}

static struct address_range search_index(const struct elf_functions *functions, uint64_t address) {
    const struct index_entry *entry = index_entry_before(functions, address);
    if (!entry)
        return (struct address_range){0};
    uint64_t start = functions->index_address + entry->start;
    uint64_t size = described_size(functions, functions->index_address + entry->description, start);
    return (struct address_range){start, start + size};
}

static struct address_range search_scanned(const struct elf_functions *functions,
                                           uint64_t address) {
    size_t before =
        COUNT_WHILE(functions->scanned.count, i, functions->scanned.items[i].start <= address);
    return before ? functions->scanned.items[before - 1] : (struct address_range){0};
}

struct address_range elf_functions_before(struct elf_functions *functions, uint64_t address) {
    if (!functions->loaded)
        load(functions);
    struct address_range indexed = search_index(functions, address);
    struct address_range scanned = search_scanned(functions, address);
    return scanned.start > indexed.start ? scanned : indexed;
}

uint64_t elf_functions_start_before(struct elf_functions *functions, uint64_t address) {
    if (!functions->loaded)
        load(functions);
    const struct index_entry *entry = index_entry_before(functions, address);
    uint64_t scanned = search_scanned(functions, address).start;
    return entry ? MAX_OF(functions->index_address + entry->start, scanned) : scanned;
}

struct elf_functions *elf_functions_new(const struct binary *binary) {
    struct elf_functions *functions = xcalloc(1, sizeof *functions);
    functions->binary = binary;
    return functions;
}

void elf_functions_free(struct elf_functions *functions) {
    if (!functions)
        return;
    vec_free(&functions->index);
    vec_free(&functions->scanned);
    free(functions);
}
