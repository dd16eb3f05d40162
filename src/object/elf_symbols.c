#include "object/elf_symbols.h"

#include "base/text.h"

#include <gelf.h>

enum { VERSION_HIDDEN = 0x8000, SECTION_SEARCH_LIMIT = 256 };

struct code_section {
    uint64_t start, end;
};

struct symbol_reader {
    Elf *elf;
    struct symbol_table *table;
    VEC(struct code_section) sections; /* by index; empty for data */
    Elf_Data *versions;                /* of the dynamic symbols */
    uint64_t address_mask;
    bool has_locals;
};

static void read_sections(struct symbol_reader *reader) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        vec_resize(&reader->sections, elf_ndxscn(section) + 1);
        if (header.sh_flags & SHF_EXECINSTR)
            vec_last(&reader->sections) =
                (struct code_section){header.sh_addr, header.sh_addr + header.sh_size};
        if (header.sh_type == SHT_GNU_versym)
            reader->versions = elf_getdata(section, NULL);
    }
}

/* Arm's mapping symbols, assemblers' local labels, and what linkers and annobin mark places by. */
static bool is_marker(const char *name) {
    return name[0] == '$' || name[0] == '.' || text_starts_with(name, "__start_") ||
           text_starts_with(name, "__stop_") || text_equal(name, "_PROCEDURE_LINKAGE_TABLE_");
}

/* .symtab spells versions out: name@@DEFAULT and name@OLD. */
static bool has_old_version(const char *name) {
    const char *at = strchr(name, '@');
    return at && at[1] != '@';
}

static bool has_hidden_version(const struct symbol_reader *reader, int index) {
    GElf_Versym version = 0;
    return reader->versions && gelf_getversym(reader->versions, index, &version) &&
           version & VERSION_HIDDEN;
}

static uint32_t flags_of(const GElf_Sym *symbol) {
    int binding = GELF_ST_BIND(symbol->st_info), type = GELF_ST_TYPE(symbol->st_info);
    return (binding == STB_WEAK ? SYMBOL_WEAK : 0) | (binding == STB_LOCAL ? SYMBOL_LOCAL : 0) |
           (type == STT_GNU_IFUNC ? 0 : SYMBOL_DIRECT) | (type == STT_NOTYPE ? SYMBOL_LABEL : 0) |
           (symbol->st_size ? 0 : SYMBOL_UNSIZED);
}

static bool holds(const struct code_section *section, uint64_t address) {
    return address >= section->start && address < section->end;
}

/* Tools that remove a section leave the dynamic symbols' section numbers as they were. */
static const struct code_section *section_of(const struct symbol_reader *reader,
                                             const GElf_Sym *symbol, uint64_t start) {
    if (symbol->st_shndx < reader->sections.count &&
        holds(&reader->sections.items[symbol->st_shndx], start))
        return &reader->sections.items[symbol->st_shndx];
    if (symbol->st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE)
        return NULL;
    for (size_t i = 0; i < MIN_OF(reader->sections.count, SECTION_SEARCH_LIMIT); i++)
        if (holds(&reader->sections.items[i], start))
            return &reader->sections.items[i];
    return NULL;
}

static void add_symbol(struct symbol_reader *reader, const GElf_Sym *symbol, const char *name,
                       uint32_t flags) {
    uint64_t start = symbol->st_value & reader->address_mask;
    const struct code_section *section = section_of(reader, symbol, start);
    if (!section)
        return;
    uint64_t room = MIN_OF(section->end - start, UINT32_MAX);
    uint64_t size = symbol->st_size ? MIN_OF(symbol->st_size, room) : room;
    flags |= flags_of(symbol);
    reader->has_locals |= (flags & (SYMBOL_LOCAL | SYMBOL_LABEL)) == SYMBOL_LOCAL;
    symbol_table_add(reader->table, (struct symbol){start, name, (uint32_t)size, flags});
}

static bool is_code(const GElf_Sym *symbol, const char *name) {
    int type = GELF_ST_TYPE(symbol->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && !is_marker(name));
}

static void read_table(struct symbol_reader *reader, Elf_Scn *section, const GElf_Shdr *header) {
    Elf_Data *symbols = elf_getdata(section, NULL);
    Elf_Data *strings = elf_getdata(elf_getscn(reader->elf, header->sh_link), NULL);
    const char *names = strings ? strings->d_buf : NULL;
    if (!symbols || !names || !strings->d_size || names[strings->d_size - 1])
        return;
    bool dynamic = header->sh_type == SHT_DYNSYM;
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
        if (!symbol.st_name || symbol.st_name >= strings->d_size)
            continue;
        const char *name = names + symbol.st_name;
        if (!is_code(&symbol, name))
            continue;
        bool old = dynamic ? has_hidden_version(reader, i) : has_old_version(name);
        add_symbol(reader, &symbol, name, old ? SYMBOL_OLD_VERSION : 0);
    }
}

bool elf_symbols_read(Elf *elf, struct symbol_table *table) {
    GElf_Ehdr file;
    if (!gelf_getehdr(elf, &file))
        return false;
    /* The lowest bit of an Arm function's address says that it is Thumb. */
    struct symbol_reader reader = {elf, table,
                                   .address_mask = UINT64_MAX - (file.e_machine == EM_ARM)};
    read_sections(&reader);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            read_table(&reader, section, &header);
    vec_free(&reader.sections);
    return reader.has_locals;
}
