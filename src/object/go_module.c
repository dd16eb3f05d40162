#include "object/go_module.h"

#include "base/cursor.h"
#include "object/elf_relocations.h"
#include "object/elf_section.h"

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

/* Words of the description. A slice is three: its address, its length and its capacity. */
enum {
    WORD_TABLE = 0,
    WORD_NAMES = 1,
    WORD_FUNCTIONS = 13,
    WORD_TEXT = 22,
    WORD_FUNCTION_DATA_1_18 = 38,
    WORD_FUNCTION_DATA_1_20 = 40,
    WORD_COUNT,
    HEADER_SIZE_LIMIT = 128,
};

struct data_section {
    uint64_t address;
    struct buffer bytes;
    size_t word_size;
};

/* Not every linker leaves a position-independent program's pointers in place. */
static void apply_relocation(void *context, const struct relocation *relocation) {
    struct data_section *data = context;
    uint64_t offset = relocation->place - data->address;
    if (relocation->relative && relocation->has_addend && offset < data->bytes.count &&
        data->bytes.count - offset >= data->word_size)
        memcpy(data->bytes.items + offset, &relocation->addend, data->word_size);
}

static uint64_t word_at(struct cursor words, size_t index, size_t word_size) {
    struct cursor word = cursor_at(words, index * word_size);
    return cursor_uint(&word, word_size);
}

/* It begins with the table's header and then slices of the table, the names first. */
static bool read_description(const struct binary *binary, struct cursor words,
                             struct go_module *module) {
    size_t size = module->word_size;
    uint64_t table = word_at(words, WORD_TABLE, size);
    uint32_t magic;
    if (word_at(words, WORD_NAMES, size) - table - 1 >= HEADER_SIZE_LIMIT ||
        word_at(words, WORD_NAMES + 1, size) != word_at(words, WORD_NAMES + 2, size) ||
        !binary_read(binary, table, &magic, sizeof magic) ||
        (magic != MAGIC_1_18 && magic != MAGIC_1_20))
        return false;
    module->since_1_20 = magic == MAGIC_1_20;
    module->table = table;
    module->table_end =
        word_at(words, WORD_FUNCTIONS, size) + word_at(words, WORD_FUNCTIONS + 1, size);
    module->text = word_at(words, WORD_TEXT, size);
    module->function_data = word_at(
        words, module->since_1_20 ? WORD_FUNCTION_DATA_1_20 : WORD_FUNCTION_DATA_1_18, size);
    return true;
}

static bool search_section(const struct binary *binary, Elf *elf, const char *name,
                           struct go_module *module) {
    GElf_Shdr header;
    struct data_section data = {.word_size = module->word_size};
    if (!elf_section_header(elf, name, &header) ||
        !elf_section_read(binary, elf, name, &data.bytes, NULL))
        return false;
    data.address = header.sh_addr;
    elf_relocations_visit(binary, elf, ".dyn", apply_relocation, &data);
    elf_relocations_visit(binary, elf, "", apply_relocation, &data);
    bool found = false;
    for (struct cursor words = cursor_over(data.bytes.items, data.bytes.count);
         !found && words.left >= WORD_COUNT * data.word_size; cursor_bytes(&words, data.word_size))
        found = read_description(binary, words, module);
    vec_free(&data.bytes);
    return found;
}

bool go_module_find(const struct binary *binary, struct go_module *module) {
    static const char *const homes[] = {".go.module", ".noptrdata", ".data"};
    Elf *elf = binary_begin_elf(binary);
    module->word_size = elf_word_size(elf);
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(homes) && !found; i++)
        found = search_section(binary, elf, homes[i], module);
    elf_end(elf);
    return found;
}
