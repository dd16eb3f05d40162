#include "object/symbolizer.h"

#include "object/debug_file.h"
#include "object/dwarf/info.h"
#include "object/function_names.h"
#include "object/go_table.h"

struct symbolizer {
    const struct binary *binary;
    struct debug_server *server;

    struct binary *separate, *embedded, *fetched;
    struct function_names *names; /* NULL until first used */
    struct go_table *go;
    const struct binary *dwarf_file; /* whichever of them has DWARF, or NULL */
    bool server_asked, rewrite_noticed;
    struct debug_info *info;

    struct arena answer;
    location_vec locations;
    struct error trouble; /* what callees warn of, on its way to `warnings` */
    string_vec warnings;
    size_t warnings_taken;
};

struct symbolizer *symbolizer_new(const struct binary *binary) {
    struct symbolizer *symbolizer = xcalloc(1, sizeof *symbolizer);
    symbolizer->binary = binary;
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer) {
    if (!symbolizer)
        return;
    debug_info_free(symbolizer->info);
    go_table_free(symbolizer->go);
    function_names_free(symbolizer->names);
    binary_free(symbolizer->separate);
    binary_free(symbolizer->embedded);
    binary_free(symbolizer->fetched);
    arena_free(&symbolizer->answer);
    vec_free(&symbolizer->locations);
    string_vec_free(&symbolizer->warnings);
    free(symbolizer);
}

void symbolizer_use_server(struct symbolizer *symbolizer, struct debug_server *server) {
    symbolizer->server = server;
}

static void keep_warning(struct symbolizer *symbolizer) {
    if (symbolizer->trouble.message[0])
        vec_push(&symbolizer->warnings, xstrdup(symbolizer->trouble.message));
    symbolizer->trouble.message[0] = '\0';
}

static bool is_intact(struct symbolizer *symbolizer, const struct binary *file) {
    if (binary_is_unchanged(file))
        return true;
    if (!symbolizer->rewrite_noticed)
        vec_push(&symbolizer->warnings,
                 xasprintf("%s was overwritten while it was profiled, so some names and lines are "
                           "missing",
                           binary_path(file)));
    symbolizer->rewrite_noticed = true;
    return false;
}

static void use_debug_file(struct symbolizer *symbolizer, const struct binary *file) {
    keep_warning(symbolizer);
    if (!file)
        return;
    function_names_add(symbolizer->names, file);
    if (debug_sections_exist(file))
        symbolizer->dwarf_file = file;
}

static void load(struct symbolizer *symbolizer) {
    const struct binary *binary = symbolizer->binary;
    if (symbolizer->names)
        return;
    symbolizer->names = function_names_new(binary);
    symbolizer->go = go_table_load(binary);
    if (debug_sections_exist(binary) && is_intact(symbolizer, binary)) {
        symbolizer->dwarf_file = binary;
        return;
    }
    symbolizer->separate = debug_file_open(binary, &symbolizer->trouble);
    use_debug_file(symbolizer, symbolizer->separate);
    if (!symbolizer->separate)
        symbolizer->embedded = debug_file_unpack_embedded(binary);
    if (is_intact(symbolizer, binary))
        use_debug_file(symbolizer, symbolizer->embedded);
}

static bool find_in_go(const struct symbolizer *symbolizer, uint64_t address,
                       struct go_function *function) {
    return symbolizer->go && go_table_find(symbolizer->go, address, function);
}

bool symbolizer_function(struct symbolizer *symbolizer, uint64_t address,
                         struct profile_function *function) {
    load(symbolizer);
    arena_free(&symbolizer->answer);
    if (address == GO_GAP_OFFSET) {
        *function = (struct profile_function){GO_GAP_NAME, ""};
        return true;
    }
    struct go_function go;
    if (find_in_go(symbolizer, address, &go)) {
        *function = (struct profile_function){go.name, "", go.start, go.end - go.start};
        return true;
    }
    if (function_names_find(symbolizer->names, address, &symbolizer->answer, function))
        return true;
    is_intact(symbolizer, symbolizer->binary);
    return false;
}

const char *symbolizer_slot(struct symbolizer *symbolizer, uint64_t slot) {
    load(symbolizer);
    return function_names_of_slot(symbolizer->names, slot);
}

static bool may_ask_server(const struct symbolizer *symbolizer) {
    return !symbolizer->dwarf_file && !symbolizer->server_asked &&
           debug_server_is_usable(symbolizer->server) && *binary_build_id(symbolizer->binary);
}

bool symbolizer_may_have_lines(struct symbolizer *symbolizer) {
    load(symbolizer);
    return symbolizer->go || symbolizer->dwarf_file || symbolizer->fetched ||
           may_ask_server(symbolizer);
}

static void ask_server(struct symbolizer *symbolizer) {
    symbolizer->server_asked = true;
    symbolizer->fetched = debug_server_fetch(
        symbolizer->server, binary_build_id(symbolizer->binary), &symbolizer->trouble);
    use_debug_file(symbolizer, symbolizer->fetched);
}

static void locate_by_dwarf(struct symbolizer *symbolizer, uint64_t address) {
    if (may_ask_server(symbolizer))
        ask_server(symbolizer);
    const struct binary *file = symbolizer->dwarf_file;
    if (file && !symbolizer->info && is_intact(symbolizer, file))
        symbolizer->info =
            debug_info_open(symbolizer->binary, file, symbolizer->server, &symbolizer->trouble);
    keep_warning(symbolizer);
    if (file && symbolizer->info)
        debug_info_locate(symbolizer->info, address, &symbolizer->locations, &symbolizer->trouble);
    keep_warning(symbolizer);
    if (file && (!symbolizer->info || !is_intact(symbolizer, file))) {
        symbolizer->locations.count = 0;
        symbolizer->dwarf_file = NULL;
        symbolizer->server_asked = true;
    }
}

/* A symbol outranks the name in DWARF, so that a function is called the same with and without. */
static void name_real_function(struct symbolizer *symbolizer, uint64_t address) {
    location_vec *locations = &symbolizer->locations;
    struct profile_function function;
    bool found = symbolizer_function(symbolizer, address, &function);
    if (!locations->count)
        vec_push(locations, (struct profile_location){.file = ""});
    struct profile_function *real = &vec_last(locations).function;
    if (found && !(function.flags & FUNCTION_UNNAMED && real->name))
        *real = function;
    if (!real->name)
        locations->count = 0;
}

size_t symbolizer_locate(struct symbolizer *symbolizer, uint64_t address,
                         const struct profile_location **locations) {
    load(symbolizer);
    symbolizer->locations.count = 0;
    struct go_function go;
    if (find_in_go(symbolizer, address, &go)) {
        go_table_locate(symbolizer->go, &go, address, &symbolizer->locations);
        if (!is_intact(symbolizer, symbolizer->binary))
            return 0;
    } else {
        locate_by_dwarf(symbolizer, address);
        if (symbolizer->locations.count || symbolizer->fetched)
            name_real_function(symbolizer, address);
    }
    vec_each (location, &symbolizer->locations)
        location->function.short_name = "";
    *locations = symbolizer->locations.items;
    return symbolizer->locations.count;
}

const char *symbolizer_take_warning(struct symbolizer *symbolizer) {
    return symbolizer->warnings_taken < symbolizer->warnings.count
               ? symbolizer->warnings.items[symbolizer->warnings_taken++]
               : NULL;
}
