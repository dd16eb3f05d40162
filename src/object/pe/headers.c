#include "object/pe/headers.h"

#include "base/cursor.h"

enum {
    DOS_MAGIC = 0x5a4d,
    DOS_HEADER_SIZE = 64,
    PE_MAGIC = 0x4550,
    FILE_HEADER_SIZE = 24,
    MAGIC_32 = 0x10b,
    MAGIC_64 = 0x20b,
    OPTIONAL_HEADER_LIMIT = 240,
    SECTION_HEADER_SIZE = 40,
    SECTION_EXECUTES = 0x20000000,
    DEBUG_ENTRY_SIZE = 28,
    DEBUG_ENTRY_LIMIT = 32,
    DEBUG_CODEVIEW = 2,
    CODEVIEW_MAGIC = 0x53445352, /* "RSDS" */
};

/* Empty and failed unless all of it can be read. */
static struct cursor fetch(const struct pe_reader *reader, uint64_t offset, void *room,
                           size_t size) {
    return reader->read(reader, offset, room, size) ? cursor_over(room, size)
                                                    : (struct cursor){.failed = true};
}

static enum arch arch_of(uint16_t machine) {
    switch (machine) {
    case 0x8664:
        return ARCH_X86_64;
    case 0x14c:
        return ARCH_I386;
    case 0xaa64:
        return ARCH_ARM64;
    default:
        return ARCH_UNKNOWN;
    }
}

static bool read_optional_header(struct pe_headers *headers, const struct pe_reader *reader,
                                 uint64_t offset, size_t size) {
    enum { ENTRY = 16, IMAGE_SIZE = 56, CHECKSUM = 64, RESERVES = 72 };
    uint8_t room[OPTIONAL_HEADER_LIMIT];
    struct cursor fields = fetch(reader, offset, room, MIN_OF(size, sizeof room));
    uint16_t magic = (uint16_t)cursor_u32_at(fields, 0);
    headers->word_size = magic == MAGIC_64 ? 8 : 4;
    headers->entry = cursor_u32_at(fields, ENTRY);
    headers->stamp.image_size = cursor_u32_at(fields, IMAGE_SIZE);
    headers->stamp.checksum = cursor_u32_at(fields, CHECKSUM);
    cursor_bytes(&fields, RESERVES + 4 * headers->word_size + 4);
    uint32_t count = cursor_u32(&fields);
    for (size_t i = 0; i < count && i < PE_DIRECTORIES && fields.left >= 8; i++) {
        headers->directories[i].address = cursor_u32(&fields);
        headers->directories[i].size = cursor_u32(&fields);
    }
    return !fields.failed && (magic == MAGIC_32 || magic == MAGIC_64);
}

static struct pe_section section_from(struct cursor fields) {
    enum { SIZE = 8, ADDRESS = 12, FILE_SIZE = 16, FILE_OFFSET = 20, FLAGS = 36 };
    uint32_t file_size = cursor_u32_at(fields, FILE_SIZE), address = cursor_u32_at(fields, ADDRESS);
    uint32_t size = cursor_u32_at(fields, SIZE) ? cursor_u32_at(fields, SIZE) : file_size;
    size = MIN_OF(size, UINT32_MAX - address);
    return (struct pe_section){address, size, cursor_u32_at(fields, FILE_OFFSET),
                               MIN_OF(file_size, size),
                               cursor_u32_at(fields, FLAGS) & SECTION_EXECUTES};
}

static bool read_sections(struct pe_headers *headers, const struct pe_reader *reader,
                          uint64_t offset, size_t count) {
    void *room = xcalloc(count + 1, SECTION_HEADER_SIZE);
    struct cursor table = fetch(reader, offset, room, count * SECTION_HEADER_SIZE);
    while (table.left)
        vec_push(&headers->sections, section_from(cursor_take(&table, SECTION_HEADER_SIZE)));
    free(room);
    return !table.failed;
}

static struct cursor fetch_at(const struct pe_headers *headers, const struct pe_reader *reader,
                              uint32_t address, void *room, size_t size) {
    const struct pe_section *section = pe_section_at(headers, address);
    if (!section)
        return (struct cursor){.failed = true};
    uint64_t in_file = (uint64_t)section->file_offset + (address - section->address);
    return fetch(reader, reader->is_loaded ? address : in_file, room, size);
}

static void take_codeview(struct pe_codeview *codeview, struct cursor fields) {
    bool has_magic = cursor_u32(&fields) == CODEVIEW_MAGIC;
    const uint8_t *guid = cursor_bytes(&fields, PE_GUID_SIZE);
    uint32_t age = cursor_u32(&fields);
    if (!has_magic || !guid || fields.failed)
        return;
    *codeview = (struct pe_codeview){true, .age = age};
    memcpy(codeview->guid, guid, PE_GUID_SIZE);
    const char *path = cursor_string(&fields);
    memcpy(codeview->pdb_path, path, strlen(path));
}

/* A record that is not loaded does not count, so that a file and its image agree. */
static void read_codeview(struct pe_headers *headers, const struct pe_reader *reader) {
    enum { TYPE = 12, SIZE = 16, ADDRESS = 20 };
    struct pe_directory debug = headers->directories[PE_DEBUG];
    uint8_t room[DEBUG_ENTRY_LIMIT * DEBUG_ENTRY_SIZE], record[PE_PDB_PATH_SIZE];
    struct cursor entries =
        fetch_at(headers, reader, debug.address, room, MIN_OF(debug.size, sizeof room));
    while (entries.left >= DEBUG_ENTRY_SIZE && !headers->codeview.is_present) {
        struct cursor entry = cursor_take(&entries, DEBUG_ENTRY_SIZE);
        if (cursor_u32_at(entry, TYPE) == DEBUG_CODEVIEW)
            take_codeview(&headers->codeview,
                          fetch_at(headers, reader, cursor_u32_at(entry, ADDRESS), record,
                                   MIN_OF(cursor_u32_at(entry, SIZE), sizeof record)));
    }
}

static bool read_file_header(struct pe_headers *headers, const struct pe_reader *reader,
                             uint64_t offset) {
    uint8_t room[FILE_HEADER_SIZE];
    struct cursor fields = fetch(reader, offset, room, sizeof room);
    if (cursor_u32(&fields) != PE_MAGIC)
        return false;
    headers->arch = arch_of(cursor_u16(&fields));
    size_t section_count = cursor_u16(&fields);
    headers->stamp.time = cursor_u32(&fields);
    headers->symbols_offset = cursor_u32(&fields);
    headers->symbol_count = cursor_u32(&fields);
    size_t optional_size = cursor_u16(&fields);
    offset += FILE_HEADER_SIZE;
    return read_optional_header(headers, reader, offset, optional_size) &&
           read_sections(headers, reader, offset + optional_size, section_count);
}

bool pe_headers_read(struct pe_headers *headers, const struct pe_reader *reader) {
    *headers = (struct pe_headers){0};
    uint8_t room[DOS_HEADER_SIZE];
    struct cursor dos = fetch(reader, 0, room, sizeof room);
    if ((uint16_t)cursor_u32_at(dos, 0) != DOS_MAGIC ||
        !read_file_header(headers, reader, cursor_u32_at(dos, DOS_HEADER_SIZE - 4))) {
        pe_headers_free(headers);
        return false;
    }
    read_codeview(headers, reader);
    return true;
}

void pe_headers_free(struct pe_headers *headers) {
    vec_free(&headers->sections);
    *headers = (struct pe_headers){0};
}

const struct pe_section *pe_section_at(const struct pe_headers *headers, uint64_t address) {
    vec_each (section, &headers->sections)
        if (address - section->address < section->size)
            return section;
    return NULL;
}
