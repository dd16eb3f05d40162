#include "object/pe/symbols.h"

/* Linkers put the tables and the names inside the directory, so one read gets them all. */
static struct cursor table_in(struct cursor directory, uint32_t start, size_t field) {
    return cursor_at(directory, (uint64_t)cursor_u32_at(directory, field) - start);
}

/* An export without a name still ends the one before it. */
static void add(const struct pe_file *file, uint32_t address, const char *name,
                struct symbol_table *table) {
    struct pe_directory exports = file->headers.directories[PE_EXPORTS];
    bool is_forwarded = address - exports.address < exports.size;
    if (!is_forwarded && pe_file_is_code(file, address))
        symbol_table_add(
            table, (struct symbol){address, name, UINT32_MAX,
                                   *name ? SYMBOL_UNSIZED : SYMBOL_UNSIZED | SYMBOL_BOUNDARY});
}

void pe_exports_read(const struct pe_file *file, struct symbol_table *table, struct arena *arena) {
    enum { ADDRESS_COUNT = 20, NAME_COUNT = 24, ADDRESSES = 28, NAMES = 32, ORDINALS = 36 };
    struct pe_directory place = file->headers.directories[PE_EXPORTS];
    struct buffer bytes = {0};
    struct cursor directory = pe_file_load(file, place.address, place.size, &bytes);
    directory = cursor_over(arena_copy(arena, directory.next, directory.left), directory.left);
    vec_free(&bytes);
    struct cursor names = table_in(directory, place.address, NAMES),
                  ordinals = table_in(directory, place.address, ORDINALS),
                  addresses = table_in(directory, place.address, ADDRESSES);
    addresses = cursor_take(&addresses, 4 * (uint64_t)cursor_u32_at(directory, ADDRESS_COUNT));
    for (uint32_t left = cursor_u32_at(directory, NAME_COUNT); left && names.left && ordinals.left;
         left--) {
        struct cursor name = cursor_at(directory, (uint64_t)cursor_u32(&names) - place.address);
        /* The copy ends in a NUL, so that no name has to be measured. */
        if (name.left)
            add(file, cursor_u32_at(addresses, 4 * (uint64_t)cursor_u16(&ordinals)),
                (const char *)name.next, table);
        else
            cursor_u16(&ordinals);
    }
    while (addresses.left)
        add(file, cursor_u32(&addresses), "", table);
}
