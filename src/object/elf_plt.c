#include "object/elf_plt.h"

#include "base/cursor.h"
#include "base/map.h"
#include "object/elf_relocations.h"
#include "object/elf_section.h"

enum { X86_STUB_SIZE = 16, X86_SHORT_STUB_SIZE = 8, ARM64_LONGEST_STUB = 6 };

static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
/* The second is far larger, and seldom needed. */
static const char *const relocation_suffixes[] = {".plt", ".dyn"};

struct elf_plt {
    const struct binary *binary;
    Elf *elf;
    struct address_range sections[COUNT_OF(stub_sections)];
    struct address_range eager_slots, lazy_slots;
    size_t tables_read;
    VEC(struct relocation) relocations;
    struct map slots; /* to 1 + the index of its relocation */
};

struct elf_plt *elf_plt_new(const struct binary *binary, Elf *elf) {
    struct elf_plt *plt = xcalloc(1, sizeof *plt);
    *plt = (struct elf_plt){binary, elf};
    for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
        plt->sections[i] = elf_section_range(elf, stub_sections[i]);
    plt->eager_slots = elf_section_range(elf, ".got");
    plt->lazy_slots = elf_section_range(elf, ".got.plt");
    return plt;
}

static bool holds(struct address_range range, uint64_t address) {
    return address >= range.start && address < range.end;
}

static bool is_slot(const struct elf_plt *plt, uint64_t address) {
    return holds(plt->eager_slots, address) || holds(plt->lazy_slots, address);
}

bool elf_plt_holds(const struct elf_plt *plt, uint64_t address) {
    for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
        if (holds(plt->sections[i], address))
            return true;
    return false;
}

void elf_plt_free(struct elf_plt *plt) {
    if (!plt)
        return;
    vec_free(&plt->relocations);
    map_free(&plt->slots);
    free(plt);
}

static bool skip(struct cursor *code, const char *opcode, size_t operand_size) {
    size_t size = strlen(opcode);
    bool matches = code->left >= size && memcmp(code->next, opcode, size) == 0;
    if (matches)
        cursor_bytes(code, size + operand_size);
    return matches;
}

/* What position-independent i386 code keeps in ebx. mold points it at .got, the others at .got.plt
 * if there is one. */
static uint64_t i386_table_base(const struct elf_plt *plt, bool by_mold) {
    return by_mold || !plt->lazy_slots.start ? plt->eager_slots.start : plt->lazy_slots.start;
}

/* [endbr] [mov $index, %r11d or %ecx] [bnd] jmp *slot; 0 for anything else. */
static uint64_t x86_slot(const struct elf_plt *plt, const struct plt_stub *stub) {
    uint8_t bytes[X86_STUB_SIZE];
    if (!binary_read(plt->binary, stub->start, bytes, stub->size))
        return 0;
    struct cursor code = cursor_over(bytes, stub->size);
    skip(&code, "\xf3\x0f\x1e", 1);
    skip(&code, "\x41\xbb", 4);
    skip(&code, "\xb9", 4);
    skip(&code, "\xf2", 0);
    bool from_base = skip(&code, "\xff\xa3", 0);
    if (!from_base && !skip(&code, "\xff\x25", 0))
        return 0;
    uint32_t operand = cursor_u32(&code);
    if (binary_arch(plt->binary) == ARCH_X86_64)
        return stub->start + stub->size - code.left + (int32_t)operand;
    bool padded_with_traps = bytes[stub->size - 1] == 0xcc;
    return from_base ? (uint32_t)(i386_table_base(plt, padded_with_traps) + operand) : operand;
}

static uint64_t decode_x86(const struct elf_plt *plt, struct address_range section,
                           uint64_t address, struct plt_stub *stub) {
    uint8_t first[X86_SHORT_STUB_SIZE] = {0};
    binary_read(plt->binary, section.start, first, sizeof first);
    bool short_stubs = first[7] == 0x90 && (first[0] == 0xf2 || first[6] == 0x66);
    stub->size = short_stubs ? X86_SHORT_STUB_SIZE : X86_STUB_SIZE;
    stub->start = address - (address - section.start) % stub->size;
    return x86_slot(plt, stub);
}

static uint32_t arm64_instruction(const struct elf_plt *plt, uint64_t address) {
    uint32_t instruction = 0;
    binary_read(plt->binary, address, &instruction, sizeof instruction);
    return instruction;
}

/* [bti c] adrp x16, page; ldr x17, [x16, offset]; ... br x17 */
static uint64_t decode_arm64(const struct elf_plt *plt, struct address_range section,
                             uint64_t address, struct plt_stub *stub) {
    const uint32_t branch_mark = 0xd503245f, branch = 0xd61f0220;
    uint64_t at = address & ~UINT64_C(3);
    at += arm64_instruction(plt, at) == branch_mark ? 4 : 0;
    for (int i = 0; (arm64_instruction(plt, at) & 0x9f00001f) != 0x90000010; i++, at -= 4)
        if (i == ARM64_LONGEST_STUB || at <= section.start)
            return 0;
    uint32_t page = arm64_instruction(plt, at), load = arm64_instruction(plt, at + 4);
    uint64_t last = at;
    while (last < at + 4 * ARM64_LONGEST_STUB && arm64_instruction(plt, last) != branch)
        last += 4;
    stub->start = at - (arm64_instruction(plt, at - 4) == branch_mark ? 4 : 0);
    stub->size = last + 4 - stub->start;
    if ((load & 0xffc003ff) != 0xf9400211 || address > last + 3)
        return 0;
    int64_t pages = (int32_t)((page >> 5 << 2 | (page >> 29 & 3)) << 11) >> 11;
    return (at & ~UINT64_C(0xfff)) + (uint64_t)(pages * 4096) + (load >> 10 & 0xfff) * 8;
}

static void keep_relocation(void *context, const struct relocation *relocation) {
    struct elf_plt *plt = context;
    if (!is_slot(plt, relocation->place))
        return;
    vec_push(&plt->relocations, *relocation);
    map_put(&plt->slots, relocation->place, plt->relocations.count);
}

static const struct relocation *relocation_of(struct elf_plt *plt, uint64_t slot) {
    while (!map_get(&plt->slots, slot) && plt->tables_read < COUNT_OF(relocation_suffixes))
        elf_relocations_visit(plt->binary, plt->elf, relocation_suffixes[plt->tables_read++],
                              keep_relocation, plt);
    uint64_t number = map_get(&plt->slots, slot);
    return number ? &plt->relocations.items[number - 1] : NULL;
}

static const char *dynamic_symbol(Elf *elf, uint32_t index) {
    Elf_Scn *section = elf_find_section(elf, ".dynsym");
    GElf_Shdr header;
    GElf_Sym symbol;
    return section && gelf_getshdr(section, &header) &&
                   gelf_getsym(elf_getdata(section, NULL), (int)index, &symbol)
               ? elf_strptr(elf, header.sh_link, symbol.st_name)
               : NULL;
}

bool elf_plt_target(struct elf_plt *plt, uint64_t slot, struct slot_target *target) {
    if (!is_slot(plt, slot))
        return false;
    const struct relocation *relocation = relocation_of(plt, slot);
    *target = (struct slot_target){.address = relocation ? relocation->addend : 0};
    if (relocation && relocation->symbol)
        return (target->symbol = dynamic_symbol(plt->elf, relocation->symbol));
    return (relocation && relocation->has_addend) ||
           binary_read(plt->binary, slot, &target->address, elf_word_size(plt->elf));
}

bool elf_plt_find(struct elf_plt *plt, uint64_t address, struct plt_stub *stub) {
    enum arch arch = binary_arch(plt->binary);
    *stub = (struct plt_stub){0};
    for (size_t i = 0; i < COUNT_OF(stub_sections); i++) {
        struct address_range section = plt->sections[i];
        if (!holds(section, address))
            continue;
        if (arch == ARCH_ARM64)
            stub->slot = decode_arm64(plt, section, address, stub);
        else if (arch == ARCH_X86_64 || arch == ARCH_I386)
            stub->slot = decode_x86(plt, section, address, stub);
    }
    return stub->slot;
}
