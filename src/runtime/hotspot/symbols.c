#include "runtime/hotspot/symbols.h"

#include "base/cursor.h"
#include "base/text.h"
#include "object/elf_section.h"

#define IN_TABLE(table, variable) offsetof(struct vm_symbols, tables[table][variable])

struct wanted {
    const char *name;
    size_t place;
};

static const struct wanted exported[] = {
    {"gHotSpotVMStructs", IN_TABLE(TABLE_FIELDS, TABLE_START)},
    {"gHotSpotVMStructEntryArrayStride", IN_TABLE(TABLE_FIELDS, TABLE_STRIDE)},
    {"gHotSpotVMStructEntryTypeNameOffset", IN_TABLE(TABLE_FIELDS, ENTRY_TYPE)},
    {"gHotSpotVMStructEntryOffsetOffset", IN_TABLE(TABLE_FIELDS, ENTRY_VALUE)},
    {"gHotSpotVMStructEntryFieldNameOffset", IN_TABLE(TABLE_FIELDS, ENTRY_FIELD)},
    {"gHotSpotVMStructEntryTypeStringOffset", IN_TABLE(TABLE_FIELDS, ENTRY_FIELD_TYPE)},
    {"gHotSpotVMStructEntryAddressOffset", IN_TABLE(TABLE_FIELDS, ENTRY_ADDRESS)},
    {"gHotSpotVMTypes", IN_TABLE(TABLE_TYPES, TABLE_START)},
    {"gHotSpotVMTypeEntryArrayStride", IN_TABLE(TABLE_TYPES, TABLE_STRIDE)},
    {"gHotSpotVMTypeEntryTypeNameOffset", IN_TABLE(TABLE_TYPES, ENTRY_TYPE)},
    {"gHotSpotVMTypeEntrySizeOffset", IN_TABLE(TABLE_TYPES, ENTRY_VALUE)},
    {NULL},
};

static const struct wanted local[] = {
    {"_ZN9CodeCache9_gc_epochE", offsetof(struct vm_symbols, marking_epoch)},
    {"_ZN14NMethodSweeper11_traversalsE", offsetof(struct vm_symbols, sweeps)},
    {"_ZN9metaspace13InternalStats17_num_arena_deathsE", offsetof(struct vm_symbols, arena_deaths)},
    {"_ZN12StubCodeDesc5_listE", offsetof(struct vm_symbols, stub_list)},
    {NULL},
};

struct search {
    const struct binary *libjvm;
    Elf *elf;
    uint64_t bias;
    struct vm_symbols *symbols;
};

static void match(const struct search *search, const struct wanted *wanted, const Elf64_Sym *symbol,
                  struct cursor names) {
    names = cursor_at(names, symbol->st_name);
    const char *name = cursor_string(&names);
    uint64_t address = symbol->st_value + search->bias;
    for (; wanted->name; wanted++)
        if (text_equal(name, wanted->name))
            memcpy((char *)search->symbols + wanted->place, &address, sizeof address);
}

static void search_table(const struct search *search, const char *table_name,
                         const char *names_name, const struct wanted *wanted) {
    struct buffer table = {0}, names = {0};
    if (elf_section_read(search->libjvm, search->elf, table_name, &table, NULL) &&
        elf_section_read(search->libjvm, search->elf, names_name, &names, NULL)) {
        Elf64_Sym symbol;
        for (struct cursor rest = cursor_over(table.items, table.count);
             rest.left >= sizeof symbol;) {
            memcpy(&symbol, cursor_bytes(&rest, sizeof symbol), sizeof symbol);
            if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size == sizeof(uint64_t) &&
                symbol.st_shndx != SHN_UNDEF)
                match(search, wanted, &symbol, cursor_over(names.items, names.count));
        }
    }
    vec_free(&table);
    vec_free(&names);
}

void vm_symbols_find(const struct binary *libjvm, uint64_t bias, struct vm_symbols *symbols) {
    *symbols = (struct vm_symbols){0};
    struct search search = {libjvm, binary_begin_elf(libjvm), bias, symbols};
    if (!search.elf)
        return;
    search_table(&search, ".dynsym", ".dynstr", exported);
    search_table(&search, ".symtab", ".strtab", local);
    elf_end(search.elf);
}
