#include "object/go_table.h"

#include "base/search.h"
#include "object/elf_section.h"
#include "object/go_module.h"

/* The 32-bit fields of a function's record. Go 1.20 put one more before the last. */
enum record_field {
    FIELD_NAME = 1,
    FIELD_FRAME_SIZES = 4,
    FIELD_FILES,
    FIELD_LINES,
    FIELD_TABLE_COUNT,
    FIELD_UNIT,
    FIELD_BYTES, /* an id, the flags, padding, and the number of data; the tables follow */
};

enum { INLINING_TABLE = 2, INLINING_DATA = 3, INLINING_DEPTH_LIMIT = 256 };

struct go_table {
    const struct binary *binary;
    struct go_module module;
    struct buffer bytes;
    uint8_t instruction_size;
    uint64_t function_count;
    struct cursor names, units, files, values, functions;
};

static bool is_go(const struct binary *binary) {
    Elf *elf = binary_begin_elf(binary);
    GElf_Shdr header;
    bool expected = elf_section_header(elf, ".go.buildinfo", &header) ||
                    elf_section_header(elf, ".gopclntab", &header);
    elf_end(elf);
    return expected;
}

static bool read_header(struct go_table *table) {
    struct cursor whole = cursor_over(table->bytes.items, table->bytes.count);
    struct cursor header = cursor_at(whole, 6);
    size_t word_size = table->module.word_size;
    table->instruction_size = cursor_u8(&header);
    bool same_words = cursor_u8(&header) == word_size;
    table->function_count = cursor_uint(&header, word_size);
    cursor_bytes(&header, 2 * word_size);
    struct cursor *parts[] = {&table->names, &table->units, &table->files, &table->values,
                              &table->functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = cursor_at(whole, cursor_uint(&header, word_size));
    return same_words && !header.failed && table->function_count < table->functions.left / 8;
}

struct go_table *go_table_load(const struct binary *binary) {
    struct go_table *table = xcalloc(1, sizeof *table);
    struct go_module *module = &table->module;
    table->binary = binary;
    if (is_go(binary) && go_module_find(binary, module) &&
        module->table_end - module->table <= binary_file_size(binary) &&
        elf_section_allocate(&table->bytes, module->table_end - module->table) &&
        binary_read(binary, module->table, table->bytes.items, table->bytes.count) &&
        read_header(table) && binary_is_unchanged(binary))
        return table;
    go_table_free(table);
    return NULL;
}

void go_table_free(struct go_table *table) {
    if (table)
        vec_free(&table->bytes);
    free(table);
}

static uint32_t item_of(struct cursor array, uint64_t index) {
    return cursor_u32_at(array, 4 * index);
}

static const char *string_at(struct cursor strings, uint32_t offset) {
    struct cursor string = cursor_at(strings, offset);
    return cursor_string(&string);
}

/* The record from its last fixed field on. */
static struct cursor record_tail(const struct go_table *table, const struct go_function *function) {
    return cursor_at(function->record, 4 * (FIELD_BYTES + table->module.since_1_20));
}

/* The index is pairs of a start and the place of a record, and then the end of the last. */
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function) {
    uint64_t offset = address - table->module.text;
    size_t next =
        COUNT_WHILE(table->function_count + 1, i, item_of(table->functions, 2 * i) <= offset);
    if (!next || next > table->function_count)
        return false;
    function->start = table->module.text + item_of(table->functions, 2 * next - 2);
    function->end = table->module.text + item_of(table->functions, 2 * next);
    function->record = cursor_at(table->functions, item_of(table->functions, 2 * next - 1));
    function->name = string_at(table->names, item_of(function->record, FIELD_NAME));
    function->flags = item_of(record_tail(table, function), 0) >> 8 & 0xff;
    /* C code that Go's own linker took in is listed, but not described. */
    return *function->name && item_of(function->record, FIELD_FRAME_SIZES);
}

/* A table of values is pairs of a change of value and the length of code that it holds for. -1 if
 * it has none for the address. */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
                        uint32_t values, uint64_t address) {
    struct cursor steps = cursor_at(table->values, values);
    uint32_t value = UINT32_MAX;
    for (uint64_t end = function->start; values && !steps.failed;) {
        uint32_t change = (uint32_t)cursor_uleb(&steps);
        if (!change && end != function->start)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        uint64_t length = cursor_uleb(&steps) * table->instruction_size;
        if (!length && !change)
            break;
        end += length;
        if (address < end)
            return (int32_t)value;
    }
    return -1;
}

static int32_t field_value_at(const struct go_table *table, const struct go_function *function,
                              enum record_field field, uint64_t address) {
    return value_at(table, function, item_of(function->record, field), address);
}

bool go_table_frame_size(const struct go_table *table, const struct go_function *function,
                         uint64_t address, uint32_t *size) {
    int32_t value = field_value_at(table, function, FIELD_FRAME_SIZES, address);
    *size = (uint32_t)value;
    return value >= 0;
}

static struct profile_location line_at(const struct go_table *table,
                                       const struct go_function *function, uint64_t address) {
    int32_t file = field_value_at(table, function, FIELD_FILES, address);
    int32_t line = field_value_at(table, function, FIELD_LINES, address);
    if (file < 0 || line < 0)
        return (struct profile_location){.file = ""};
    uint32_t name = item_of(table->units, (uint64_t)item_of(function->record, FIELD_UNIT) + file);
    return (struct profile_location){.file = string_at(table->files, name), .line = line};
}

struct inlined_call {
    const char *name;
    uint64_t site; /* an address whose line is that of the call */
};

/* A name that does not begin where one begins betrays a layout that is not known here. */
static bool is_name_start(const struct go_table *table, uint32_t offset) {
    return offset && offset < table->names.left && !table->names.next[offset - 1];
}

static bool inlined_call_at(const struct go_table *table, const struct go_function *function,
                            uint64_t address, struct inlined_call *call) {
    struct cursor tail = record_tail(table, function);
    uint64_t table_count = item_of(function->record, FIELD_TABLE_COUNT);
    if (table_count <= INLINING_TABLE || item_of(tail, 0) >> 24 <= INLINING_DATA)
        return false;
    int32_t index = value_at(table, function, item_of(tail, 1 + INLINING_TABLE), address);
    uint32_t tree = item_of(tail, 1 + table_count + INLINING_DATA), node[5];
    size_t node_size = table->module.since_1_20 ? 16 : 20;
    if (index < 0 || tree == UINT32_MAX ||
        !binary_read(table->binary, table->module.function_data + tree + index * node_size, node,
                     node_size))
        return false;
    const uint32_t *name_and_site = node + (table->module.since_1_20 ? 1 : 3);
    call->name = string_at(table->names, name_and_site[0]);
    call->site = function->start + name_and_site[1];
    return is_name_start(table, name_and_site[0]) && call->site < function->end;
}

void go_table_locate(const struct go_table *table, const struct go_function *function,
                     uint64_t address, location_vec *locations) {
    struct inlined_call call;
    for (int depth = 0;
         depth < INLINING_DEPTH_LIMIT && inlined_call_at(table, function, address, &call);
         depth++) {
        vec_push(locations, line_at(table, function, address));
        vec_last(locations).function.name = call.name;
        address = call.site;
    }
    vec_push(locations, line_at(table, function, address));
    vec_last(locations).function = (struct profile_function){function->name, "", function->start,
                                                             function->end - function->start};
}
