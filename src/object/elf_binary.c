#include "object/elf_binary.h"

#include "base/text.h"
#include "object/elf_cfi.h"
#include "object/elf_section.h"
#include "object/elf_symbolizer.h"
#include "object/format.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

Elf *binary_begin_elf(const struct binary *binary) {
    size_t size;
    const uint8_t *image = binary_image(binary, &size);
    if (image)
        return elf_memory((char *)image, size);
    /* libelf believes any size that fits the file, which may have grown since it was judged. */
    return binary_is_unchanged(binary) ? elf_begin(binary_fd(binary), ELF_C_READ, NULL) : NULL;
}

static enum arch arch_of(const GElf_Ehdr *header) {
    switch (header->e_machine) {
    case EM_X86_64:
        return ARCH_X86_64;
    case EM_386:
        return ARCH_I386;
    case EM_AARCH64:
        return ARCH_ARM64;
    case EM_ARM:
        return header->e_entry & 1 ? ARCH_THUMB : ARCH_ARM32;
    default:
        return ARCH_UNKNOWN;
    }
}

static void read_segments(struct binary_layout *layout, Elf *elf) {
    size_t count = 0;
    elf_getphdrnum(elf, &count);
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            vec_push(&layout->segments, (struct segment){segment.p_vaddr, segment.p_offset,
                                                         segment.p_filesz, segment.p_flags & PF_X});
    }
}

static void read_build_id(struct binary_layout *layout, Elf *elf) {
    const void *bits = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bits);
    struct buffer hex = {0};
    if (size > 0 && size <= 64)
        buffer_append_hex(&hex, bits, (size_t)size);
    layout->build_id = buffer_text(&hex);
}

static bool read_layout(const struct binary *binary, struct binary_layout *layout) {
    elf_version(EV_CURRENT);
    Elf *elf = binary_begin_elf(binary);
    GElf_Ehdr header;
    bool is_elf = elf && gelf_getehdr(elf, &header);
    if (is_elf) {
        layout->arch = arch_of(&header);
        layout->entry = header.e_entry;
        read_segments(layout, elf);
        layout->unpacked_size = elf_sections_unpacked_size(binary, elf);
        if (layout->unpacked_size <= binary_unpacked_limit(binary))
            read_build_id(layout, elf);
    }
    elf_end(elf);
    return is_elf;
}

static struct stepper *stepper_new(const struct binary *binary) {
    return cfi_stepper_new(elf_cfi_new(binary));
}

const struct object_format elf_format = {read_layout, stepper_new, elf_symbolizer_new};
