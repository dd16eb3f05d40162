#include "object/elf_relocations.h"

#include "base/cursor.h"
#include "object/elf_section.h"

/* A multiple of every size of entry. */
enum { BLOCK_SIZE = 48 * 1024 };

static uint32_t relative_type(enum arch arch) {
    return arch == ARCH_ARM64 ? R_AARCH64_RELATIVE : R_X86_64_RELATIVE; /* and R_386_RELATIVE */
}

static struct relocation read_relocation(struct cursor *entries, size_t word_size, bool has_addend,
                                         enum arch arch) {
    uint64_t place = cursor_uint(entries, word_size), info = cursor_uint(entries, word_size);
    uint64_t addend = has_addend ? cursor_uint(entries, word_size) : 0;
    uint32_t symbol = word_size == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
    uint32_t type = word_size == 8 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
    return (struct relocation){place, symbol, type == relative_type(arch), has_addend, addend};
}

static bool find_section(Elf *elf, const char *prefix, const char *suffix, GElf_Shdr *header) {
    char *name = xasprintf("%s%s", prefix, suffix);
    bool found = elf_section_header(elf, name, header);
    free(name);
    return found;
}

void elf_relocations_visit(const struct binary *binary, Elf *elf, const char *suffix,
                           relocation_visitor *visit, void *context) {
    GElf_Shdr header;
    if (!find_section(elf, ".rela", suffix, &header) && !find_section(elf, ".rel", suffix, &header))
        return;
    size_t word_size = elf_word_size(elf);
    uint8_t *block = xmalloc(BLOCK_SIZE);
    for (uint64_t done = 0; done < MIN_OF(header.sh_size, UINT32_MAX); done += BLOCK_SIZE) {
        struct cursor entries = cursor_over(block, MIN_OF(header.sh_size - done, BLOCK_SIZE));
        if (!binary_read(binary, header.sh_addr + done, block, entries.left))
            break;
        while (entries.left) {
            struct relocation relocation = read_relocation(
                &entries, word_size, header.sh_type == SHT_RELA, binary_arch(binary));
            visit(context, &relocation);
        }
    }
    free(block);
}
