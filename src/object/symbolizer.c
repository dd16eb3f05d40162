#include "object/symbolizer.h"

#include "object/demangle.h"
#include "object/elf_symbols.h"

struct symbolizer {
    const struct binary *binary;
    Elf *elf;
    struct symbol_table table;
    struct arena answer;
};

struct symbolizer *symbolizer_new(const struct binary *binary) {
    struct symbolizer *symbolizer = xcalloc(1, sizeof *symbolizer);
    symbolizer->binary = binary;
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer) {
    if (!symbolizer)
        return;
    symbol_table_free(&symbolizer->table);
    arena_free(&symbolizer->answer);
    elf_end(symbolizer->elf);
    free(symbolizer);
}

bool symbolizer_function(struct symbolizer *symbolizer, uint64_t address,
                         struct profile_function *function) {
    if (!symbolizer->elf) {
        symbolizer->elf = binary_begin_elf(symbolizer->binary);
        elf_symbols_read(symbolizer->elf, &symbolizer->table);
        if (!binary_is_unchanged(symbolizer->binary))
            symbol_table_free(&symbolizer->table);
    }
    struct symbol symbol;
    if (!symbol_table_find(&symbolizer->table, address, &symbol))
        return false;
    arena_free(&symbolizer->answer);
    *function = (struct profile_function){demangle(&symbolizer->answer, symbol.name), "",
                                          symbol.start, symbol.size};
    return true;
}

bool symbolizer_may_have_lines(struct symbolizer *symbolizer) {
    return false;
}

size_t symbolizer_locate(struct symbolizer *symbolizer, uint64_t address,
                         const struct profile_location **locations) {
    return 0;
}

const char *symbolizer_take_warning(struct symbolizer *symbolizer) {
    return NULL;
}
