#include "object/pe/symbols.h"

enum {
    RECORD_SIZE = 18,
    SHORT_NAME_SIZE = 8,
    TYPE_FUNCTION = 0x20,
    CLASS_EXTERNAL = 2,
    CLASS_STATIC = 3,
    CLASS_LABEL = 6,
    CLASS_WEAK_EXTERNAL = 105,
};

struct record {
    struct cursor name;
    uint32_t value;
    uint16_t section; /* counted from 1 */
    bool is_function;
    uint8_t class;
};

/* Steps over the auxiliary records too. */
static struct record take_record(struct cursor *records) {
    struct record record = {cursor_take(records, SHORT_NAME_SIZE)};
    record.value = cursor_u32(records);
    record.section = cursor_u16(records);
    record.is_function = (cursor_u16(records) & 0xf0) == TYPE_FUNCTION;
    record.class = cursor_u8(records);
    cursor_bytes(records, (uint64_t)cursor_u8(records) * RECORD_SIZE);
    return record;
}

/* `strings` is followed by a NUL. */
static const char *name_of(struct cursor field, struct cursor strings, struct arena *arena) {
    const uint8_t *short_name = field.next;
    if (cursor_u32(&field))
        return arena_copy(arena, short_name, SHORT_NAME_SIZE);
    strings = cursor_at(strings, cursor_u32(&field));
    return strings.left ? (const char *)strings.next : "";
}

/* Names such as ".text" mark where each object file's code begins. */
static uint32_t flags_of(const struct record *record, const char *name) {
    if (!*name || *name == '.')
        return SYMBOL_UNSIZED | SYMBOL_BOUNDARY;
    return SYMBOL_UNSIZED | (record->is_function ? 0 : SYMBOL_LABEL) |
           (record->class == CLASS_STATIC || record->class == CLASS_LABEL ? SYMBOL_LOCAL : 0) |
           (record->class == CLASS_WEAK_EXTERNAL ? SYMBOL_WEAK : 0);
}

static const struct pe_section *code_section_of(const struct pe_headers *headers,
                                                const struct record *record) {
    bool is_defined = record->class == CLASS_EXTERNAL || record->class == CLASS_STATIC ||
                      record->class == CLASS_LABEL || record->class == CLASS_WEAK_EXTERNAL;
    if (!is_defined || !record->section || record->section > headers->sections.count)
        return NULL;
    const struct pe_section *section = &headers->sections.items[record->section - 1];
    return section->is_code && record->value < section->size ? section : NULL;
}

/* They follow the records, and begin with their size. */
static struct cursor read_strings(const struct binary *binary, uint64_t offset,
                                  struct arena *arena) {
    uint32_t size;
    if (!binary_read_file(binary, offset, &size, sizeof size) ||
        size > binary_file_size(binary) - offset)
        return (struct cursor){0};
    void *strings = arena_alloc(arena, (size_t)size + 1);
    return cursor_over(strings, binary_read_file(binary, offset, strings, size) ? size : 0);
}

static bool add_records(const struct pe_headers *headers, struct cursor records,
                        struct cursor strings, struct symbol_table *table, struct arena *arena) {
    bool has_locals = false;
    while (records.left >= RECORD_SIZE) {
        struct record record = take_record(&records);
        const struct pe_section *section = code_section_of(headers, &record);
        if (!section)
            continue;
        const char *name = name_of(record.name, strings, arena);
        if (*name == '$') /* Microsoft's compiler labels places within functions so */
            continue;
        name += headers->arch == ARCH_I386 && *name == '_';
        symbol_table_add(table,
                         (struct symbol){section->address + record.value, name,
                                         section->size - record.value, flags_of(&record, name)});
        has_locals |= record.is_function && record.class == CLASS_STATIC;
    }
    return has_locals;
}

bool pe_coff_symbols_read(const struct pe_file *file, struct symbol_table *table,
                          struct arena *arena) {
    uint64_t offset = file->headers.symbols_offset,
             size = (uint64_t)file->headers.symbol_count * RECORD_SIZE;
    if (!offset || !size || offset + size > binary_file_size(file->binary))
        return false;
    void *records = xmalloc(size);
    bool has_locals = binary_read_file(file->binary, offset, records, size) &&
                      add_records(&file->headers, cursor_over(records, size),
                                  read_strings(file->binary, offset + size, arena), table, arena);
    free(records);
    return has_locals;
}
