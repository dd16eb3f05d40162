#include "object/pe/symbols.h"

enum { LIBRARY_LIMIT = 1024, IMPORT_LIMIT = 65536, NAME_LIMIT = 4096, HINT_SIZE = 2 };

/* Where a library's name is, its slots, and what is to go in each. */
struct library {
    uint32_t name, slots, wishes;
};

/* The size of a directory's entries, and where they hold those. */
static const struct entry_layout {
    int directory;
    size_t size;
    struct library places;
} layouts[] = {{PE_IMPORTS, 20, {12, 16, 0}}, {PE_DELAYED_IMPORTS, 32, {4, 12, 16}}};

static void find_last_before(const struct pe_file *file, const struct entry_layout *layout,
                             uint64_t slot, struct library *best) {
    struct buffer bytes = {0};
    struct cursor entries = pe_file_load(file, file->headers.directories[layout->directory].address,
                                         layout->size * LIBRARY_LIMIT, &bytes);
    for (;;) {
        struct cursor entry = cursor_take(&entries, layout->size);
        struct library library = {cursor_u32_at(entry, layout->places.name),
                                  cursor_u32_at(entry, layout->places.slots),
                                  cursor_u32_at(entry, layout->places.wishes)};
        if (!library.name)
            break;
        if (library.slots <= slot && library.slots > best->slots)
            *best = library;
    }
    vec_free(&bytes);
}

/* 0 if the list ends before that index. Without a list, the slots hold the wishes at first. */
static uint64_t wish_at(const struct pe_file *file, struct library library, uint64_t index) {
    size_t word_size = file->headers.word_size;
    struct buffer bytes = {0};
    struct cursor wishes = pe_file_load(file, library.wishes ? library.wishes : library.slots,
                                        (index + 1) * word_size, &bytes);
    uint64_t wish = cursor_uint(&wishes, word_size);
    while (wish && index--)
        wish = cursor_uint(&wishes, word_size);
    vec_free(&bytes);
    return wish;
}

static const char *string_at(const struct pe_file *file, uint64_t address, char *room) {
    struct cursor text = pe_file_read(file, address, room, NAME_LIMIT);
    return cursor_string(&text);
}

const char *pe_import_at(const struct pe_file *file, uint64_t slot, struct arena *arena) {
    struct library library = {0};
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        find_last_before(file, &layouts[i], slot, &library);
    size_t word_size = file->headers.word_size;
    uint64_t distance = slot - library.slots;
    if (!library.name || distance % word_size || distance / word_size >= IMPORT_LIMIT)
        return NULL;
    uint64_t wish = wish_at(file, library, distance / word_size);
    char room[NAME_LIMIT];
    if (wish >> (8 * word_size - 1))
        return arena_printf(arena, "%s#%u", string_at(file, library.name, room), (uint16_t)wish);
    const char *name = wish ? string_at(file, wish + HINT_SIZE, room) : "";
    return *name ? arena_strdup(arena, name) : NULL;
}
