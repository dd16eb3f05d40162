#include "object/pe/tables.h"

#include "base/search.h"
#include "base/text.h"
#include "object/pe/leaves.h"
#include "object/pe/symbols.h"
#include "unwind/xdata.h"

#include <strings.h>

enum { ENTRY_SIZE = 12, PART_LIMIT = 1024 };

static struct pe_tables *tables_of(struct pdata_source *source) {
    return CONTAINER_OF(source, struct pe_tables, source);
}

static int compare_entries(const void *a, const void *b) {
    return ORDER_OF(((const struct pdata_entry *)a)->start, ((const struct pdata_entry *)b)->start);
}

/* Other machines lay their entries out otherwise. */
static void read_entries(struct pe_tables *tables) {
    struct pe_directory pdata = tables->file.headers.directories[PE_PDATA];
    if (tables->file.headers.arch != ARCH_X86_64)
        return;
    struct buffer bytes = {0};
    struct cursor fields = pe_file_load(&tables->file, pdata.address, pdata.size, &bytes);
    bool is_sorted = true;
    while (fields.left >= ENTRY_SIZE) {
        uint32_t start = cursor_u32(&fields), end = cursor_u32(&fields), info = cursor_u32(&fields);
        if (start >= end || !info)
            continue;
        is_sorted &= !tables->entries.count || vec_last(&tables->entries).start <= start;
        vec_push(&tables->entries, (struct pdata_entry){start, end, info});
    }
    if (!is_sorted)
        vec_sort(&tables->entries, compare_entries);
    vec_free(&bytes);
}

/* The number of entries that start at or before `address`. */
static size_t count_up_to(const struct pe_tables *tables, uint64_t address) {
    return COUNT_WHILE(tables->entries.count, i, tables->entries.items[i].start <= address);
}

/* LLVM lets a function's entry span its chained parts, so one that encloses the last may count. */
static struct pdata_entry entry_at(const struct pe_tables *tables, uint64_t address) {
    enum { ENCLOSING_LIMIT = 8 };
    size_t count = count_up_to(tables, address);
    for (size_t back = 1; back <= count && back <= ENCLOSING_LIMIT; back++)
        if (address < tables->entries.items[count - back].end)
            return tables->entries.items[count - back];
    return (struct pdata_entry){0};
}

static struct address_range code_section_at(const struct pe_tables *tables, uint64_t address) {
    const struct pe_section *section = pe_section_at(&tables->file.headers, address);
    return section && section->is_code
               ? (struct address_range){section->address, section->address + section->size}
               : (struct address_range){0};
}

static struct address_range gap_at(const struct pe_tables *tables, uint64_t address) {
    struct address_range gap = code_section_at(tables, address);
    if (!gap.end || entry_at(tables, address).info)
        return (struct address_range){0};
    size_t count = count_up_to(tables, address);
    if (count)
        gap.start = MAX_OF(gap.start, tables->entries.items[count - 1].end);
    if (count < tables->entries.count)
        gap.end = MIN_OF(gap.end, tables->entries.items[count].start);
    return gap;
}

static void add_root(struct pe_tables *tables, uint64_t start) {
    struct pdata_entry entry = entry_at(tables, start);
    struct address_range rest = {start, gap_at(tables, start).end};
    if (entry.info)
        vec_push(&tables->roots, (struct address_range){entry.start, entry.end});
    else if (rest.end)
        vec_push(&tables->roots, pe_leaf_at(&tables->file, rest, start));
}

/* A stack that came as a list of addresses has no zero at its end to tell that it is whole. */
static void find_roots(struct pe_tables *tables) {
    if (strcasecmp(path_basename(binary_path(tables->file.binary)), "ntdll.dll") != 0)
        return;
    struct symbol_table exports = {0};
    struct arena names = {0};
    pe_exports_read(&tables->file, &exports, &names);
    vec_each (symbol, &exports.symbols)
        if (text_equal(symbol->name, "RtlUserThreadStart") ||
            text_equal(symbol->name, "LdrInitializeThunk"))
            add_root(tables, symbol->start);
    symbol_table_free(&exports);
    arena_free(&names);
}

static void load(struct pe_tables *tables) {
    if (tables->is_loaded)
        return;
    tables->is_loaded = true;
    read_entries(tables);
    if (tables->entries.count)
        find_roots(tables);
}

struct address_range pe_tables_gap(struct pe_tables *tables, uint64_t address) {
    load(tables);
    return gap_at(tables, address);
}

struct address_range pe_tables_function(struct pe_tables *tables, uint64_t address) {
    load(tables);
    struct pdata_entry entry = entry_at(tables, address);
    if (!entry.info)
        return (struct address_range){0};
    struct pdata_entry first = xdata_first_part(&tables->source, entry);
    uint64_t end = first.end;
    for (int parts = 0; parts < PART_LIMIT; parts++) {
        struct pdata_entry next = entry_at(tables, end);
        if (!next.info || xdata_first_part(&tables->source, next).start != first.start)
            break;
        end = next.end;
    }
    return first.start < end ? (struct address_range){first.start, end}
                             : (struct address_range){entry.start, entry.end};
}

static bool find(struct pdata_source *source, uint64_t address, struct pdata_place *place) {
    struct pe_tables *tables = tables_of(source);
    load(tables);
    *place = (struct pdata_place){code_section_at(tables, address), entry_at(tables, address)};
    vec_each (root, &tables->roots)
        place->is_root |= address >= root->start && address < root->end;
    return tables->file.headers.arch == ARCH_X86_64 && binary_is_unchanged(tables->file.binary);
}

static size_t read_bytes(struct pdata_source *source, uint64_t address, void *bytes, size_t size) {
    return pe_file_read(&tables_of(source)->file, address, bytes, size).left;
}

static void free_tables(struct pdata_source *source) {
    struct pe_tables *tables = tables_of(source);
    pe_file_close(&tables->file);
    vec_free(&tables->entries);
    vec_free(&tables->roots);
    free(tables);
}

struct pe_tables *pe_tables_new(const struct binary *binary) {
    struct pe_tables *tables = xcalloc(1, sizeof *tables);
    tables->source = (struct pdata_source){find, read_bytes, free_tables};
    pe_file_open(&tables->file, binary);
    return tables;
}
