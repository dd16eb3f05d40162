#include "object/pe/names.h"

#include "base/text.h"
#include "object/demangle.h"
#include "object/pe/leaves.h"
#include "object/pe/symbols.h"
#include "object/pe/tables.h"

#include <inttypes.h>

struct pe_names {
    struct pe_tables *tables;
    struct symbol_table symbols;
    bool has_locals;
    struct arena strings;
};

struct pe_names *pe_names_new(const struct binary *binary) {
    struct pe_names *names = xcalloc(1, sizeof *names);
    names->tables = pe_tables_new(binary);
    names->has_locals =
        pe_coff_symbols_read(&names->tables->file, &names->symbols, &names->strings);
    pe_exports_read(&names->tables->file, &names->symbols, &names->strings);
    return names;
}

void pe_names_free(struct pe_names *names) {
    if (!names)
        return;
    names->tables->source.free(&names->tables->source);
    symbol_table_free(&names->symbols);
    arena_free(&names->strings);
    free(names);
}

const struct pe_file *pe_names_file(const struct pe_names *names) {
    return &names->tables->file;
}

/* Where every function has a symbol, the next one ends it. Otherwise only its code tells. */
static struct address_range leaf_at(struct pe_names *names, uint64_t address) {
    struct address_range stretch = pe_tables_gap(names->tables, address);
    struct symbol symbol;
    if (!stretch.end)
        return stretch;
    if (symbol_table_find(&names->symbols, address, &symbol) && symbol.start >= stretch.start) {
        stretch =
            (struct address_range){symbol.start, MIN_OF(stretch.end, symbol.start + symbol.size)};
        if (names->has_locals)
            return stretch;
    }
    return pe_leaf_at(pe_names_file(names), stretch, address);
}

static const char *symbol_at(struct pe_names *names, uint64_t start) {
    struct symbol symbol;
    bool found = symbol_table_find(&names->symbols, start, &symbol) && symbol.start == start;
    return found ? symbol.name : NULL;
}

/* Linkers give a thunk the name of what it jumps to, which would pass for that function. */
static bool name_thunk(struct pe_names *names, uint64_t address, struct arena *arena,
                       struct profile_function *function) {
    uint64_t slot;
    size_t size = pe_thunk_at(pe_names_file(names), address, &slot);
    const char *target = size ? pe_import_at(pe_names_file(names), slot, arena) : NULL;
    if (target)
        *function = (struct profile_function){
            arena_printf(arena, "%s@thunk", demangle(arena, target)), "", address, size};
    return target;
}

bool pe_names_find(struct pe_names *names, uint64_t address, struct arena *arena,
                   struct profile_function *function) {
    struct address_range range = pe_tables_function(names->tables, address);
    if (!range.end) {
        range = leaf_at(names, address);
        if (range.end && name_thunk(names, range.start, arena, function))
            return true;
    }
    if (!range.end)
        return false;
    const char *symbol = symbol_at(names, range.start),
               *module = path_basename(binary_path(pe_names_file(names)->binary));
    *function = (struct profile_function){
        symbol ? demangle(arena, symbol)
               : arena_printf(arena, "%s+0x%" PRIx64, module, range.start),
        "", range.start, range.end - range.start, symbol ? 0 : FUNCTION_UNNAMED};
    return true;
}
