#include "object/dwarf/unit.h"

#include "base/text.h"
#include "object/dwarf/entry.h"
#include "object/range_index.h"

/* A function, or a call that was inlined into one. */
struct body {
    Dwarf_Die entry;
    size_t caller; /* the index of the body that an inlined call stands in */
    bool inlined, calls_indexed;
    struct range_index calls;
};

enum search { SEARCHED_NOWHERE, SEARCHED_NAMESPACES, SEARCHED_EVERYWHERE };

struct debug_unit {
    Dwarf_Die root;
    struct split_unit *split;
    struct entry_names *names;
    bool scoped;
    enum search search;
    VEC(struct body) bodies;
    struct range_index functions;
    /* Linkers move the functions that they drop to address 0, lines and all. */
    uint64_t dropped_end;
    struct map paths; /* by libdw's string */
};

static Dwarf_Die *full_root(struct debug_unit *unit) {
    return unit->split ? &unit->split->root : &unit->root;
}

static bool has_scopes(uint64_t language) {
    return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
           language != DW_LANG_C11 && language != DW_LANG_Go;
}

struct debug_unit *debug_unit_new(Dwarf_Die *root, struct split_unit *split,
                                  struct entry_names *names) {
    struct debug_unit *unit = xcalloc(1, sizeof *unit);
    *unit = (struct debug_unit){*root, split, names};
    unit->scoped = has_scopes(entry_number(full_root(unit), DW_AT_language));
    return unit;
}

void debug_unit_free(struct debug_unit *unit) {
    vec_each (body, &unit->bodies)
        range_index_free(&body->calls);
    vec_free(&unit->bodies);
    range_index_free(&unit->functions);
    map_each (entry, &unit->paths)
        free(map_entry_pointer(entry));
    map_free(&unit->paths);
    split_unit_free(unit->split);
    free(unit);
}

/* Adds it under its ranges, and returns whether it has any. */
static bool add_body(struct debug_unit *unit, struct body body, struct range_index *index) {
    size_t before = index->ranges.count;
    Dwarf_Addr base = 0, start, end;
    for (ptrdiff_t at = 0;
         (at = unit->split ? split_unit_ranges(unit->split, &body.entry, at, &base, &start, &end)
                           : dwarf_ranges(&body.entry, at, &base, &start, &end)) > 0;) {
        if (start == 0)
            unit->dropped_end = MAX_OF(unit->dropped_end, end);
        else if (start < end)
            range_index_add(index, start, end, unit->bodies.count);
    }
    if (index->ranges.count > before)
        vec_push(&unit->bodies, body);
    return index->ranges.count > before;
}

static void index_functions(struct debug_unit *unit, Dwarf_Die *parent, int depth) {
    Dwarf_Die child;
    for (bool more = depth < ENTRY_DEPTH_LIMIT && entry_first(parent, &child); more;
         more = entry_next(&child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration))
            add_body(unit, (struct body){child}, &unit->functions);
        if (tag == DW_TAG_namespace || unit->search == SEARCHED_EVERYWHERE)
            index_functions(unit, &child, depth + 1);
    }
}

/* Few functions stand inside types or other functions, and those are most of a unit. */
static const struct indexed_range *find_function(struct debug_unit *unit, uint64_t address) {
    const struct indexed_range *range;
    while (!(range = range_index_find(&unit->functions, address)) &&
           unit->search != SEARCHED_EVERYWHERE) {
        unit->search++;
        range_index_free(&unit->functions);
        index_functions(unit, full_root(unit), 0);
    }
    return range;
}

static bool is_block(int tag) {
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void index_calls(struct debug_unit *unit, Dwarf_Die *parent, size_t caller,
                        struct range_index *calls, int depth) {
    Dwarf_Die child;
    for (bool more = depth < ENTRY_DEPTH_LIMIT && entry_first(parent, &child); more;
         more = entry_next(&child)) {
        int tag = dwarf_tag(&child);
        if (is_block(tag))
            index_calls(unit, &child, caller, calls, depth + 1);
        else if (tag == DW_TAG_inlined_subroutine &&
                 add_body(unit, (struct body){child, caller, .inlined = true}, calls))
            index_calls(unit, &child, unit->bodies.count - 1, calls, depth + 1);
    }
}

/* A call comes after its caller among the bodies, so the index prefers it where both start. */
static struct body *innermost_body(struct debug_unit *unit, size_t function, uint64_t address) {
    if (!unit->bodies.items[function].calls_indexed) {
        Dwarf_Die entry = unit->bodies.items[function].entry;
        struct range_index calls = {0};
        index_calls(unit, &entry, function, &calls, 0);
        unit->bodies.items[function] = (struct body){entry, .calls_indexed = true, .calls = calls};
    }
    const struct indexed_range *call =
        range_index_find(&unit->bodies.items[function].calls, address);
    return &unit->bodies.items[call ? call->value : function];
}

/* Drops "." and "folder/..". A folder in the root stays, since /bin and /lib are links. */
static char *tidy_path(const char *path) {
    string_vec parts = {0};
    text_split(path, '/', &parts);
    text_vec kept = {0};
    vec_each (part, &parts) {
        if (text_equal(*part, "..") && kept.count > (path[0] == '/') &&
            !text_equal(vec_last(&kept), ".."))
            kept.count--;
        else if (!text_equal(*part, "."))
            vec_push(&kept, *part);
    }
    struct buffer tidy = {0};
    vec_each (part, &kept)
        buffer_printf(&tidy, "%s%s", tidy.count || path[0] == '/' ? "/" : "", *part);
    vec_free(&kept);
    string_vec_free(&parts);
    return buffer_text(&tidy);
}

/* libdw puts the unit's folder before some relative paths and not before others. */
static const char *full_path(struct debug_unit *unit, const char *file) {
    char *path = file ? map_get_pointer(&unit->paths, (uintptr_t)file) : NULL;
    if (path || !file)
        return path ? path : "";
    const char *folder = entry_text(&unit->root, DW_AT_comp_dir);
    bool complete = file[0] == '/' || !folder || text_starts_with(file, folder);
    char *joined = complete ? xstrdup(file) : xasprintf("%s/%s", folder, file);
    path = tidy_path(joined);
    free(joined);
    map_put_pointer(&unit->paths, (uintptr_t)file, path);
    return path;
}

static struct profile_location line_at(struct debug_unit *unit, uint64_t address) {
    Dwarf_Line *row = address < unit->dropped_end ? NULL : dwarf_getsrc_die(&unit->root, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (struct profile_location){.file = ""};
    return (struct profile_location){.file = full_path(unit, dwarf_linesrc(row, NULL, NULL)),
                                     .line = (uint32_t)line};
}

static struct profile_location call_site(struct debug_unit *unit, Dwarf_Die *call) {
    Dwarf_Files *files;
    const char *file = NULL;
    if (dwarf_hasattr(call, DW_AT_call_file) && dwarf_getsrcfiles(&unit->root, &files, NULL) == 0)
        file = dwarf_filesrc(files, entry_number(call, DW_AT_call_file), NULL, NULL);
    return (struct profile_location){.file = full_path(unit, file),
                                     .line = (uint32_t)entry_number(call, DW_AT_call_line)};
}

/* An inlined function whose name is out of reach is left out, and its time goes to the call. */
void debug_unit_locate(struct debug_unit *unit, uint64_t address, location_vec *locations) {
    const struct indexed_range *function = find_function(unit, address);
    struct profile_location location = line_at(unit, address);
    if (!function) {
        if (*location.file)
            vec_push(locations, location);
        return;
    }
    struct body *body = innermost_body(unit, function->value, address);
    for (; body->inlined; body = &unit->bodies.items[body->caller]) {
        location.function.name = entry_names_get(unit->names, &body->entry, unit->scoped);
        if (location.function.name)
            vec_push(locations, location);
        location = call_site(unit, &body->entry);
    }
    location.function =
        (struct profile_function){entry_names_get(unit->names, &body->entry, unit->scoped), "",
                                  function->start, function->end - function->start};
    vec_push(locations, location);
}
