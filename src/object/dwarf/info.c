#include "object/dwarf/info.h"

#include "object/debug_file.h"
#include "object/elf_section.h"
#include "object/range_index.h"

#include <dwarf.h>

struct debug_info {
    struct debug_sections sections, supplement_sections;
    struct debug_reader reader, supplement;
    struct split_files split_files;
    struct entry_names names;
    struct range_index unit_ranges; /* to the offset of the unit's header */
    struct map listed;              /* the offsets that .debug_aranges has */
    bool scanned;
    struct map units; /* by offset */
    bool warned_of_split;
};

static bool begin(struct debug_sections *sections, struct debug_reader *reader,
                  const struct binary *file, enum debug_role role, struct error *error) {
    if (!debug_sections_read(sections, file, role, error))
        return false;
    struct debug_slices slices = debug_sections_slices(sections);
    /* libdw refuses a supplement of nothing but strings. */
    if (role == DEBUG_SUPPLEMENT && !slices.of[DEBUG_LINE].left)
        slices.of[DEBUG_LINE] = cursor_over("", 1);
    return debug_reader_begin(reader, &slices, file) ||
           error_set(error, "cannot read the DWARF of %s: %s", binary_path(file), dwarf_errmsg(-1));
}

static void attach_supplement(struct debug_info *info, struct debug_server *server,
                              struct error *warning) {
    const struct binary *binary = info->split_files.binary;
    struct supplement_link link;
    if (!debug_file_supplement_link(info->sections.file, &link))
        return;
    struct binary *file = debug_file_open_supplement(binary, info->sections.file, &link);
    if (!file)
        file = debug_server_fetch(server, link.id, warning);
    if (!file)
        error_fill(warning, 0, false,
                   "%s is missing or of another build, so inlined functions of %s are not shown",
                   link.path, binary_path(binary));
    else if (begin(&info->supplement_sections, &info->supplement, file, DEBUG_SUPPLEMENT, warning))
        dwarf_setalt(info->reader.dwarf, info->supplement.dwarf);
    binary_free(file);
    free(link.path);
    free(link.id);
}

/* Address 0 is where linkers put what they drop. */
static void add_unit_range(struct debug_info *info, uint64_t start, uint64_t end, uint64_t unit) {
    if (start && start < end)
        range_index_add(&info->unit_ranges, start, end, unit);
}

static void read_range_set(struct debug_info *info, struct cursor set) {
    cursor_u16(&set);
    uint64_t unit = cursor_u32(&set);
    size_t word_size = cursor_u8(&set);
    cursor_bytes(&set, 5);
    if (word_size != 4 && word_size != 8)
        return;
    map_put(&info->listed, unit, true);
    while (set.left >= 2 * word_size) {
        uint64_t start = cursor_uint(&set, word_size);
        add_unit_range(info, start, start + cursor_uint(&set, word_size), unit);
    }
}

/* dwarf_getaranges would visit every unit, which is the work that this table is there to spare. */
static void read_listed_ranges(struct debug_info *info) {
    Elf *elf = binary_begin_elf(info->sections.file);
    struct buffer table = {0};
    elf_section_read(info->sections.file, elf, ".debug_aranges", &table, NULL);
    for (struct cursor sets = cursor_over(table.items, table.count); sets.left;)
        read_range_set(info, cursor_take(&sets, cursor_u32(&sets)));
    vec_free(&table);
    elf_end(elf);
}

/* clang and Go list none of their units. */
static void scan_unlisted_units(struct debug_info *info) {
    info->scanned = true;
    Dwarf *dwarf = info->reader.dwarf;
    Dwarf_Off next;
    size_t header_size;
    for (Dwarf_Off unit = 0; !dwarf_nextcu(dwarf, unit, &next, &header_size, NULL, NULL, NULL);
         unit = next) {
        Dwarf_Die root;
        if (map_get(&info->listed, unit) || !dwarf_offdie(dwarf, unit + header_size, &root))
            continue;
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&root, at, &base, &start, &end)) > 0;)
            add_unit_range(info, start, end, unit);
    }
}

struct debug_info *debug_info_open(const struct binary *binary, const struct binary *file,
                                   struct debug_server *server, struct error *warning) {
    struct debug_info *info = xcalloc(1, sizeof *info);
    info->split_files = (struct split_files){binary, &info->sections};
    info->names.sections = &info->sections;
    if (!begin(&info->sections, &info->reader, file, DEBUG_MAIN, warning)) {
        debug_info_free(info);
        return NULL;
    }
    attach_supplement(info, server, warning);
    read_listed_ranges(info);
    return info;
}

void debug_info_free(struct debug_info *info) {
    if (!info)
        return;
    map_each (entry, &info->units)
        debug_unit_free(map_entry_pointer(entry));
    map_free(&info->units);
    map_free(&info->listed);
    range_index_free(&info->unit_ranges);
    entry_names_free(&info->names);
    split_files_free(&info->split_files);
    debug_reader_end(&info->reader);
    debug_reader_end(&info->supplement);
    debug_sections_free(&info->sections);
    debug_sections_free(&info->supplement_sections);
    free(info);
}

static struct split_unit *open_split(struct debug_info *info, Dwarf_Die *root,
                                     struct error *warning) {
    uint8_t type = 0;
    dwarf_cu_info(root->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    if (type != DW_UT_skeleton)
        return NULL;
    struct split_unit *split =
        split_unit_open(&info->split_files, root, info->warned_of_split ? NULL : warning);
    info->warned_of_split |= !split;
    return split;
}

static struct debug_unit *unit_at(struct debug_info *info, uint64_t offset, struct error *warning) {
    struct debug_unit *unit = map_get_pointer(&info->units, offset);
    Dwarf_Off next;
    size_t header_size;
    Dwarf_Die root;
    if (unit || dwarf_nextcu(info->reader.dwarf, offset, &next, &header_size, NULL, NULL, NULL) ||
        !dwarf_offdie(info->reader.dwarf, offset + header_size, &root))
        return unit;
    debug_sections_need(&info->sections, &root);
    unit = debug_unit_new(&root, open_split(info, &root, warning), &info->names);
    map_put_pointer(&info->units, offset, unit);
    return unit;
}

void debug_info_locate(struct debug_info *info, uint64_t address, location_vec *locations,
                       struct error *warning) {
    if (!info->scanned && !range_index_find(&info->unit_ranges, address))
        scan_unlisted_units(info);
    const struct indexed_range *range = range_index_find(&info->unit_ranges, address);
    struct debug_unit *unit = range ? unit_at(info, range->value, warning) : NULL;
    if (unit)
        debug_unit_locate(unit, address, locations);
}
