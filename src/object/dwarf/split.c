/* libdw links a skeleton to its unit only by opening the file itself, and before 0.191 knows no
 * packages. So the unit is read as a file of its own, with the skeleton's part of the main file's
 * tables put beside it. */
#include "object/dwarf/split.h"

#include "base/text.h"
#include "object/debug_file.h"
#include "object/dwarf/entry.h"

enum { RANGE_LISTS_HEADER_SIZE = 12 };

static uint64_t unit_id(Dwarf_CU *unit, Dwarf_Half *version, uint8_t *type) {
    uint64_t id = 0;
    dwarf_cu_info(unit, version, type, NULL, NULL, &id, NULL, NULL);
    return id;
}

static bool begin_unit(struct split_files *files, Dwarf_Die *skeleton, struct debug_slices slices,
                       struct split_unit *unit) {
    struct debug_slices main = debug_sections_slices(files->main);
    uint64_t addresses =
        entry_number(skeleton, DW_AT_addr_base) | entry_number(skeleton, DW_AT_GNU_addr_base);
    slices.of[DEBUG_ADDR] = cursor_at(main.of[DEBUG_ADDR], addresses);
    slices.of[DEBUG_RANGES] =
        cursor_at(main.of[DEBUG_RANGES], entry_number(skeleton, DW_AT_GNU_ranges_base));
    unit->range_lists = slices.of[DEBUG_RNGLISTS];
    dwarf_lowpc(skeleton, &unit->base_address);
    Dwarf_Half version = 0;
    uint8_t type = 0;
    uint64_t id = unit_id(skeleton->cu, NULL, NULL);
    if (debug_reader_begin(&unit->reader, &slices, files->main->file))
        for (Dwarf_CU *next = NULL;
             dwarf_get_units(unit->reader.dwarf, next, &next, NULL, NULL, &unit->root, NULL) == 0;)
            if (unit_id(next, &version, &type) == id && type == DW_UT_split_compile) {
                unit->version = version;
                return true;
            }
    debug_reader_end(&unit->reader);
    return false;
}

static bool read_split_file(const char *path, struct debug_sections *sections) {
    struct binary *file = debug_file_open_path(path);
    bool done = file && debug_sections_read(sections, file, DEBUG_SPLIT, NULL);
    binary_free(file);
    if (!done)
        debug_sections_free(sections);
    return done;
}

static void seek_package(struct split_files *files) {
    files->package_sought = true;
    char *name = xasprintf("%s.dwp", path_basename(binary_path(files->binary)));
    string_vec paths = {0};
    debug_file_add_places(files->binary, name, &paths);
    vec_each (path, &paths)
        if (read_split_file(*path, &files->package))
            break;
    string_vec_free(&paths);
    free(name);
}

/* DEBUG_SECTION_COUNT for a column that is of no use here. */
static enum debug_section section_of_column(uint32_t column, uint32_t version) {
    switch (column) {
    case 1:
        return DEBUG_INFO;
    case 3:
        return DEBUG_ABBREV;
    case 6:
        return DEBUG_STR_OFFSETS;
    case 8:
        return version == 5 ? DEBUG_RNGLISTS : DEBUG_SECTION_COUNT;
    default:
        return DEBUG_SECTION_COUNT;
    }
}

/* The index is a hash table from ids to rows, and rows of offsets and of sizes in each section. */
static bool cut_to_unit(struct debug_slices *slices, uint64_t id) {
    struct cursor index = slices->of[DEBUG_CU_INDEX];
    uint64_t version = cursor_u32(&index), columns = cursor_u32(&index);
    uint64_t units = cursor_u32(&index), slots = cursor_u32(&index), row = 0;
    struct cursor ids = cursor_take(&index, 8 * slots), rows = cursor_take(&index, 4 * slots);
    while (ids.left && !row) {
        uint32_t its_row = cursor_u32(&rows);
        row = cursor_u64(&ids) == id ? its_row : 0;
    }
    if (!row || columns > 16)
        return false;
    struct cursor offsets = cursor_at(index, 4 * columns * row);
    struct cursor sizes = cursor_at(index, 4 * columns * (row + units));
    for (uint64_t i = 0; i < columns; i++) {
        enum debug_section which = section_of_column(cursor_u32(&index), (uint32_t)version);
        uint32_t offset = cursor_u32(&offsets), size = cursor_u32(&sizes);
        if (which == DEBUG_SECTION_COUNT)
            continue;
        struct cursor rest = cursor_at(slices->of[which], offset);
        slices->of[which] = cursor_take(&rest, size);
    }
    return !sizes.failed;
}

static bool open_in_package(struct split_files *files, Dwarf_Die *skeleton,
                            struct split_unit *unit) {
    if (!files->package_sought)
        seek_package(files);
    struct debug_slices slices = debug_sections_slices(&files->package);
    return cut_to_unit(&slices, unit_id(skeleton->cu, NULL, NULL)) &&
           begin_unit(files, skeleton, slices, unit);
}

static bool open_in_own_file(struct split_files *files, Dwarf_Die *skeleton, const char *name,
                             struct split_unit *unit) {
    const char *folder = name[0] == '/' ? "" : entry_text(skeleton, DW_AT_comp_dir);
    string_vec paths = {0};
    vec_push(&paths, xasprintf("%s%s/%s", binary_root(files->binary), folder ? folder : ".", name));
    debug_file_add_places(files->binary, name, &paths);
    if (strchr(name, '/'))
        debug_file_add_places(files->binary, path_basename(name), &paths);
    bool found = false;
    for (size_t i = 0; i < paths.count && !found; i++) {
        found = read_split_file(paths.items[i], &unit->sections) &&
                begin_unit(files, skeleton, debug_sections_slices(&unit->sections), unit);
        if (!found)
            debug_sections_free(&unit->sections);
    }
    string_vec_free(&paths);
    return found;
}

struct split_unit *split_unit_open(struct split_files *files, Dwarf_Die *skeleton,
                                   struct error *error) {
    const char *name = entry_text(skeleton, DW_AT_dwo_name);
    if (!name)
        name = entry_text(skeleton, DW_AT_GNU_dwo_name);
    struct split_unit *unit = xcalloc(1, sizeof *unit);
    if (open_in_package(files, skeleton, unit) ||
        (name && open_in_own_file(files, skeleton, name, unit)))
        return unit;
    free(unit);
    error_fill(error, 0, false,
               "%s is missing or of another build, so inlined functions of %s are not shown",
               name ? name : "a .dwo file", binary_path(files->binary));
    return NULL;
}

void split_unit_free(struct split_unit *unit) {
    if (!unit)
        return;
    debug_reader_end(&unit->reader);
    debug_sections_free(&unit->sections);
    free(unit);
}

/* Where the entry's list is, or 0 if it has none. */
static ptrdiff_t range_list_offset(const struct split_unit *unit, Dwarf_Die *entry) {
    Dwarf_Attribute attribute;
    if (!dwarf_attr(entry, DW_AT_ranges, &attribute))
        return 0;
    uint64_t value = entry_number(entry, DW_AT_ranges);
    if (dwarf_whatform(&attribute) != DW_FORM_rnglistx)
        return (ptrdiff_t)value;
    return RANGE_LISTS_HEADER_SIZE +
           cursor_u32_at(unit->range_lists, RANGE_LISTS_HEADER_SIZE + 4 * value);
}

/* Lists are relative to the skeleton's address, which libdw takes to be 0. In version 5 a list that
 * is entered as if resumed keeps our base. In version 4 every range is relative. */
ptrdiff_t split_unit_ranges(const struct split_unit *unit, Dwarf_Die *entry, ptrdiff_t offset,
                            Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end) {
    if (unit->version >= 5 && offset == 0) {
        *base = unit->base_address;
        offset = range_list_offset(unit, entry);
    }
    offset = dwarf_ranges(entry, offset, base, start, end);
    if (unit->version < 5 && offset > 1 && *base == 0) {
        *start += unit->base_address;
        *end += unit->base_address;
    }
    return offset;
}

void split_files_free(struct split_files *files) {
    debug_sections_free(&files->package);
}
