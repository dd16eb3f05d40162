#include "import/capture/linker_map.h"

#include "base/text.h"
#include "import/capture/map_listing.h"
#include "object/demangle.h"

static void add(struct symbol_table *table, const struct listed *entry, uint64_t end,
                const char *name) {
    uint32_t flags = (entry->is_local ? SYMBOL_LOCAL : 0) | (entry->is_weak ? SYMBOL_WEAK : 0);
    if (end > entry->start && end - entry->start <= UINT32_MAX)
        symbol_table_add(
            table, (struct symbol){entry->start, name, (uint32_t)(end - entry->start), flags});
}

static void add_function(struct linker_map *map, const struct listed *symbol, uint64_t end) {
    add(&map->functions, symbol, end, demangle(&map->names, symbol->name));
}

static void add_open_ended(struct linker_map *map, const struct listed *symbol, uint64_t end,
                           const char *file) {
    add(&map->files, symbol, end,
        arena_printf(&map->names, "%.255s from %s", file, demangle(&map->names, symbol->name)));
}

static int by_start(const void *a, const void *b) {
    return ORDER_OF(((const struct listed *)a)->start, ((const struct listed *)b)->start);
}

/* The function that -ffunction-sections named this section after, or NULL. */
static const char *function_of_section(const char *section) {
    static const char *const kinds[] = {".text.startup", ".text.unlikely", ".text.hot",
                                        ".text.exit",    ".text.split",    ".text"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *rest = text_starts_with(section, kinds[i]) ? section + strlen(kinds[i]) : "?";
        if (!*rest || *rest == '.')
            return *rest && rest[1] ? rest + 1 : NULL;
    }
    return NULL;
}

/* A section may also have been named by hand, and hold any number of functions. */
static bool holds_only(const struct listed *section, const struct listed *end, const char *name) {
    bool has_symbols = false, has_namesake = text_starts_with(name, "_Z");
    for (const struct listed *entry = section + 1; entry < end; entry++) {
        if (entry->kind != LISTED_SYMBOL)
            continue;
        if (entry->start != section->start)
            return false;
        has_symbols = true;
        has_namesake |= text_equal(entry->name, name);
    }
    return has_namesake || !has_symbols;
}

/* "lib/libc.a(memcpy.o)" is "libc.a(memcpy.o)", whichever way its slashes lean. */
static const char *short_file_name(const char *path) {
    const char *name = path_basename(path), *backslash = strrchr(name, '\\');
    return backslash ? backslash + 1 : name;
}

/* What lies between `section` and `end` is in that section. */
static void add_section(struct linker_map *map, struct listed *section, struct listed *end) {
    const char *file = short_file_name(section->file), *name = function_of_section(section->name);
    uint64_t limit = section->start + section->size;
    if (name && holds_only(section, end, name)) {
        add(&map->functions, section, limit, demangle(&map->names, name));
        return;
    }
    uint64_t first_open_ended = limit;
    qsort(section + 1, (size_t)(end - section - 1), sizeof *section, by_start);
    for (const struct listed *symbol = section + 1; symbol < end; symbol++) {
        if (symbol->kind != LISTED_SYMBOL || symbol->start - section->start >= section->size)
            continue;
        if (symbol->size) {
            add_function(map, symbol, symbol->start + symbol->size);
        } else {
            first_open_ended = MIN_OF(first_open_ended, symbol->start);
            add_open_ended(map, symbol, limit, file);
        }
    }
    add(&map->files, section, first_open_ended, file);
}

static void add_sections(struct linker_map *map, struct listed *entry, struct listed *end) {
    while (entry < end) {
        struct listed *next = entry + 1;
        while (next < end && next->kind != LISTED_SECTION)
            next++;
        if (entry->kind == LISTED_SECTION)
            add_section(map, entry, next);
        entry = next;
    }
}

/* nm lists what the linker script names as code too, often at the address of a real function. */
static bool looks_like_label(const char *name) {
    static const char *const ends[] = {"_start", "_end", "_start__", "_end__", "_stext", "_etext"};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (text_ends_with(name, ends[i]))
            return true;
    return false;
}

/* The entries from `first` to `end` have one address. A symbol without a size reaches to `next`, if
 * static ones are listed too, and yields to an alias that tells more. */
static void add_aliases(struct linker_map *map, const struct listed *first,
                        const struct listed *end, uint64_t next, bool has_locals) {
    bool has_size = false, has_function = false;
    for (const struct listed *alias = first; alias < end; alias++) {
        has_size |= alias->kind == LISTED_SYMBOL && alias->size;
        has_function |= alias->kind == LISTED_SYMBOL && !looks_like_label(alias->name);
    }
    for (const struct listed *symbol = first; symbol < end; symbol++) {
        if (symbol->kind != LISTED_SYMBOL ||
            (!symbol->size && (has_size || (has_function && looks_like_label(symbol->name)))))
            continue;
        if (symbol->size)
            add_function(map, symbol, symbol->start + symbol->size);
        else if (has_locals)
            add_function(map, symbol, next);
        else
            add_open_ended(map, symbol, next, "code");
    }
}

static void add_nm_symbols(struct linker_map *map, struct listed *first, struct listed *end) {
    bool has_locals = false;
    qsort(first, (size_t)(end - first), sizeof *first, by_start);
    for (const struct listed *entry = first; entry < end; entry++)
        has_locals |= entry->is_local;
    for (struct listed *next = first; first < end; first = next) {
        while (next < end && next->start == first->start)
            next++;
        add_aliases(map, first, next, next < end ? next->start : 0, has_locals);
    }
}

bool linker_map_read(struct linker_map *map, FILE *file, bool thumb, struct error *error) {
    struct map_listing listing = {0};
    bool was_read = map_listing_read(&listing, file, &map->names, error);
    vec_each (entry, &listing.entries) {
        if (thumb && entry->kind == LISTED_SYMBOL)
            entry->start &= ~UINT64_C(1);
        map_put(&map->addresses, entry->start, 1);
        map_put(&map->addresses, entry->start + entry->size, 1);
    }
    if (listing.entries.count)
        (listing.is_nm ? add_nm_symbols : add_sections)(
            map, listing.entries.items, listing.entries.items + listing.entries.count);
    vec_free(&listing.entries);
    return was_read &&
           (map->functions.symbols.count || map->files.symbols.count ||
            error_set(error, "not an ELF file, a map from GNU ld or lld, or nm output"));
}

void linker_map_free(struct linker_map *map) {
    arena_free(&map->names);
    symbol_table_free(&map->functions);
    symbol_table_free(&map->files);
    map_free(&map->addresses);
}

bool linker_map_find(struct linker_map *map, uint64_t address, struct profile_function *function) {
    struct symbol symbol;
    bool is_named = symbol_table_find(&map->functions, address, &symbol);
    if (!is_named && !symbol_table_find(&map->files, address, &symbol))
        return false;
    *function = (struct profile_function){symbol.name, is_named ? "" : symbol.name, symbol.start,
                                          symbol.size, is_named ? 0 : FUNCTION_UNNAMED};
    return true;
}

bool linker_map_mentions(const struct linker_map *map, uint64_t address) {
    return map_get(&map->addresses, address) != 0;
}
