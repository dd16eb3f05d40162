#include "object/elf_cfi.h"

#include "base/cursor.h"
#include "base/text.h"
#include "object/debug_file.h"
#include "object/elf_functions.h"
#include "object/elf_plt.h"
#include "object/elf_section.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

/* Start-up code is a few instructions; the dynamic linker's are the longest. */
enum { ENTRY_CODE_SIZE = 112, FUNCTION_LIST_LIMIT = 64 * 1024 };

/* libdw keeps each function's description in a tree, which soon costs more to search than the
 * description does to read again. The rows are kept by whoever asks for them. */
enum { ROWS_PER_HANDLE = 64 };

struct elf_cfi {
    struct cfi_source source;
    const struct binary *binary;
    struct elf_functions *functions;
    struct binary *debug_file;
    Elf *elf, *debug_elf;
    Dwarf *dwarf;
    Dwarf_CFI *eh_frame, *debug_frame;
    bool indexed; /* libdw finds a function in .eh_frame without reading those before it */
    unsigned rows_asked;
    bool eh_frame_loaded, debug_frame_loaded;
    struct elf_plt *plt; /* NULL until a role is asked for */
    u64_vec function_starts;
};

static struct elf_cfi *self_of(struct cfi_source *source) {
    return CONTAINER_OF(source, struct elf_cfi, source);
}

static Elf *elf_of(struct elf_cfi *self) {
    if (!self->elf)
        self->elf = binary_begin_elf(self->binary);
    return self->elf;
}

/* In this handle only, and before either section is read. */
static bool swap_headers(Elf_Scn *a, Elf_Scn *b) {
    GElf_Shdr a_header, b_header;
    return gelf_getshdr(a, &a_header) && gelf_getshdr(b, &b_header) &&
           gelf_update_shdr(a, &b_header) && gelf_update_shdr(b, &a_header);
}

/* libdw overlooks an index that comes after the table, where gold puts it, and then reads every
 * function's description up to the one it wants. */
static bool offer_index(struct elf_cfi *self) {
    Elf_Scn *index = elf_find_section(self->elf, ".eh_frame_hdr");
    Elf_Scn *table = elf_find_section(self->elf, ".eh_frame");
    if (!index || !table || binary_fd(self->binary) < 0)
        return false;
    if (elf_ndxscn(index) > elf_ndxscn(table)) {
        if (!swap_headers(index, table))
            return false;
        index = table;
    }
    Elf_Data *data = elf_rawdata(index, NULL);
    const uint8_t *head = data && data->d_size > 4 ? data->d_buf : NULL;
    return head && head[2] != DW_EH_PE_omit && head[3] != DW_EH_PE_omit;
}

static void load_eh_frame(struct elf_cfi *self) {
    self->eh_frame_loaded = true;
    if (!elf_of(self))
        return;
    self->indexed = offer_index(self);
    self->eh_frame = dwarf_getcfi_elf(self->elf);
    if (!binary_is_unchanged(self->binary)) {
        dwarf_cfi_end(self->eh_frame);
        self->eh_frame = NULL;
    }
}

/* A new handle reads no file: libelf has both sections by then. */
static Dwarf_CFI *eh_frame(struct elf_cfi *self) {
    if (!self->eh_frame_loaded)
        load_eh_frame(self);
    if (self->eh_frame && self->indexed && ++self->rows_asked % ROWS_PER_HANDLE == 0) {
        dwarf_cfi_end(self->eh_frame);
        self->eh_frame = dwarf_getcfi_elf(self->elf);
    }
    return self->eh_frame;
}

/* libdw loads all debug sections at once, so it is asked only if this one is among them. */
static void load_debug_frame(struct elf_cfi *self, const struct binary *holder) {
    Elf *elf = holder ? binary_begin_elf(holder) : NULL;
    if (!elf_find_section(elf, ".debug_frame")) {
        elf_end(elf);
        return;
    }
    self->debug_elf = elf;
    self->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (self->dwarf && binary_is_unchanged(holder))
        self->debug_frame = dwarf_getcfi(self->dwarf);
}

static Dwarf_CFI *debug_frame(struct elf_cfi *self) {
    if (!self->debug_frame_loaded) {
        self->debug_frame_loaded = true;
        load_debug_frame(self, self->binary);
        if (!self->debug_elf)
            load_debug_frame(self, self->debug_file = debug_file_open(self->binary, NULL));
    }
    return self->debug_frame;
}

static bool add_rule(struct cfi_row *row, struct cfi_rule *rule, enum cfi_how how,
                     const Dwarf_Op *ops, size_t count) {
    if (count > CFI_OP_LIMIT - row->op_count)
        return false;
    *rule = (struct cfi_rule){how, (uint16_t)row->op_count, (uint16_t)count};
    for (size_t i = 0; i < count; i++)
        row->ops[row->op_count++] =
            (struct cfi_op){ops[i].atom, (uint16_t)ops[i].offset, ops[i].number, ops[i].number2};
    return true;
}

static bool add_register(struct cfi_row *row, struct cfi_rule *rule, Dwarf_Frame *frame,
                         int number) {
    Dwarf_Op memory[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, memory, &ops, &count) != 0)
        return false;
    if (!count)
        return add_rule(row, rule, ops ? CFI_UNDEFINED : CFI_SAME, NULL, 0);
    if (ops[count - 1].atom == DW_OP_stack_value)
        return add_rule(row, rule, CFI_VALUE, ops, count - 1);
    return add_rule(row, rule, ops[0].atom == DW_OP_regx ? CFI_VALUE : CFI_SAVED_AT, ops, count);
}

static bool convert(Dwarf_Frame *frame, uint32_t wanted, struct cfi_row *row) {
    memset(row, 0, offsetof(struct cfi_row, ops));
    int return_column = dwarf_frame_info(frame, NULL, &row->end, &row->signal_frame);
    Dwarf_Op *ops;
    size_t count;
    if (return_column < 0 || dwarf_frame_cfa(frame, &ops, &count) != 0 ||
        !add_rule(row, &row->cfa, CFI_VALUE, ops, count) ||
        !add_register(row, &row->return_address, frame, return_column))
        return false;
    for (int number = 0; number < REGISTER_COUNT; number++)
        if (wanted >> number & 1 && !add_register(row, &row->registers[number], frame, number))
            return false;
    return true;
}

static bool row_from(Dwarf_CFI *table, uint64_t address, uint32_t wanted, struct cfi_row *row) {
    Dwarf_Frame *frame = NULL;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return false;
    bool converted = convert(frame, wanted, row);
    free(frame);
    return converted;
}

static bool find_row(struct cfi_source *source, uint64_t address, uint32_t wanted,
                     struct cfi_row *row) {
    struct elf_cfi *self = self_of(source);
    return row_from(eh_frame(self), address, wanted, row) ||
           row_from(debug_frame(self), address, wanted, row);
}

static struct address_range function_before(struct cfi_source *source, uint64_t address) {
    return elf_functions_before(self_of(source)->functions, address);
}

static void add_section_start(struct elf_cfi *self, const char *section) {
    struct address_range range = elf_section_range(self->elf, section);
    if (range.end)
        vec_push(&self->function_starts, range.start);
}

static void add_listed_functions(struct elf_cfi *self, const char *section) {
    size_t word_size = elf_word_size(self->elf);
    struct address_range list = elf_section_range(self->elf, section);
    size_t size = list.end - list.start;
    if (!size || size > FUNCTION_LIST_LIMIT)
        return;
    uint8_t *bytes = xmalloc(size);
    struct cursor cursor =
        cursor_over(bytes, binary_read(self->binary, list.start, bytes, size) ? size : 0);
    while (cursor.left >= word_size)
        vec_push(&self->function_starts, cursor_uint(&cursor, word_size));
    free(bytes);
}

/* The C library's start-up and clean-up functions have no tables. Short programs are often caught
 * at their first instruction, which faults their page in. */
static void load_roles(struct elf_cfi *self) {
    self->plt = elf_plt_new(self->binary, elf_of(self));
    add_section_start(self, ".init");
    add_section_start(self, ".fini");
    add_listed_functions(self, ".init_array");
    add_listed_functions(self, ".fini_array");
}

static enum code_role role_of(struct cfi_source *source, uint64_t address) {
    struct elf_cfi *self = self_of(source);
    if (!self->plt)
        load_roles(self);
    if (elf_plt_holds(self->plt, address))
        return ROLE_STUB;
    vec_each (start, &self->function_starts)
        if (address == *start)
            return ROLE_FUNCTION_START;
    uint64_t entry = binary_entry(self->binary);
    /* `perf inject --jit` makes a file of each piece of code, and calls its start the entry. */
    bool is_jitted = text_starts_with(path_basename(binary_path(self->binary)), "jitted-");
    bool near_entry = entry && !is_jitted && address - entry < ENTRY_CODE_SIZE;
    return near_entry && function_before(source, address).end <= entry ? ROLE_ENTRY : ROLE_NONE;
}

static void free_source(struct cfi_source *source) {
    struct elf_cfi *self = self_of(source);
    dwarf_cfi_end(self->eh_frame);
    dwarf_end(self->dwarf);
    elf_end(self->debug_elf);
    binary_free(self->debug_file);
    elf_plt_free(self->plt);
    elf_end(self->elf);
    elf_functions_free(self->functions);
    vec_free(&self->function_starts);
    free(self);
}

struct cfi_source *elf_cfi_new(const struct binary *binary) {
    struct elf_cfi *self = xcalloc(1, sizeof *self);
    self->source = (struct cfi_source){find_row, function_before, role_of, free_source};
    self->binary = binary;
    self->functions = elf_functions_new(binary);
    return &self->source;
}
