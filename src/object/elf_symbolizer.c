#include "object/elf_symbolizer.h"

#include "object/debug_file.h"
#include "object/dwarf/info.h"
#include "object/function_names.h"
#include "object/go_table.h"
#include "object/symbolizer_kind.h"

struct elf_symbolizer {
    struct symbolizer base;
    struct binary *separate, *embedded, *fetched;
    struct function_names *names; /* NULL until first used */
    struct go_table *go;
    const struct binary *dwarf_file; /* whichever of them has DWARF, or NULL */
    bool server_asked;
    struct debug_info *info;

    struct arena answer;
    location_vec locations;
};

static struct elf_symbolizer *elf_symbolizer_of(struct symbolizer *base) {
    return CONTAINER_OF(base, struct elf_symbolizer, base);
}

static void free_symbolizer(struct symbolizer *base) {
    struct elf_symbolizer *self = elf_symbolizer_of(base);
    debug_info_free(self->info);
    go_table_free(self->go);
    function_names_free(self->names);
    binary_free(self->separate);
    binary_free(self->embedded);
    binary_free(self->fetched);
    arena_free(&self->answer);
    vec_free(&self->locations);
    free(self);
}

static void use_debug_file(struct elf_symbolizer *self, const struct binary *file) {
    symbolizer_keep_warning(&self->base);
    if (!file)
        return;
    function_names_add(self->names, file);
    if (debug_sections_exist(file))
        self->dwarf_file = file;
}

static void load(struct elf_symbolizer *self) {
    const struct binary *binary = self->base.binary;
    if (self->names)
        return;
    self->names = function_names_new(binary);
    self->go = go_table_load(binary);
    if (debug_sections_exist(binary) && symbolizer_is_intact(&self->base, binary)) {
        self->dwarf_file = binary;
        return;
    }
    self->separate = debug_file_open(binary, &self->base.trouble);
    use_debug_file(self, self->separate);
    if (!self->separate)
        self->embedded = debug_file_unpack_embedded(binary);
    if (symbolizer_is_intact(&self->base, binary))
        use_debug_file(self, self->embedded);
}

static bool find_in_go(const struct elf_symbolizer *self, uint64_t address,
                       struct go_function *function) {
    return self->go && go_table_find(self->go, address, function);
}

static bool find_function(struct symbolizer *base, uint64_t address,
                          struct profile_function *function) {
    struct elf_symbolizer *self = elf_symbolizer_of(base);
    load(self);
    arena_free(&self->answer);
    if (address == GO_GAP_OFFSET) {
        *function = (struct profile_function){GO_GAP_NAME, ""};
        return true;
    }
    struct go_function go;
    if (find_in_go(self, address, &go)) {
        *function = (struct profile_function){go.name, "", go.start, go.end - go.start};
        return true;
    }
    if (function_names_find(self->names, address, &self->answer, function))
        return true;
    symbolizer_is_intact(&self->base, self->base.binary);
    return false;
}

static const char *name_slot(struct symbolizer *base, uint64_t slot) {
    struct elf_symbolizer *self = elf_symbolizer_of(base);
    load(self);
    return function_names_of_slot(self->names, slot);
}

static bool may_ask_server(const struct elf_symbolizer *self) {
    return !self->dwarf_file && !self->server_asked && debug_server_is_usable(self->base.server) &&
           *binary_build_id(self->base.binary);
}

static bool may_have_lines(struct symbolizer *base) {
    struct elf_symbolizer *self = elf_symbolizer_of(base);
    load(self);
    return self->go || self->dwarf_file || self->fetched || may_ask_server(self);
}

static void ask_server(struct elf_symbolizer *self) {
    self->server_asked = true;
    self->fetched = debug_server_fetch(self->base.server, binary_build_id(self->base.binary),
                                       &self->base.trouble);
    use_debug_file(self, self->fetched);
}

static void locate_by_dwarf(struct elf_symbolizer *self, uint64_t address) {
    if (may_ask_server(self))
        ask_server(self);
    const struct binary *file = self->dwarf_file;
    if (file && !self->info && symbolizer_is_intact(&self->base, file))
        self->info =
            debug_info_open(self->base.binary, file, self->base.server, &self->base.trouble);
    symbolizer_keep_warning(&self->base);
    if (file && self->info)
        debug_info_locate(self->info, address, &self->locations, &self->base.trouble);
    symbolizer_keep_warning(&self->base);
    if (file && (!self->info || !symbolizer_is_intact(&self->base, file))) {
        self->locations.count = 0;
        self->dwarf_file = NULL;
        self->server_asked = true;
    }
}

/* A symbol outranks the name in DWARF, so that a function is called the same with and without. */
static void name_real_function(struct elf_symbolizer *self, uint64_t address) {
    location_vec *locations = &self->locations;
    struct profile_function function;
    bool found = find_function(&self->base, address, &function);
    if (!locations->count)
        vec_push(locations, (struct profile_location){.file = ""});
    struct profile_function *real = &vec_last(locations).function;
    if (found && !(function.flags & FUNCTION_UNNAMED && real->name))
        *real = function;
    if (!real->name)
        locations->count = 0;
}

static size_t locate(struct symbolizer *base, uint64_t address,
                     const struct profile_location **locations) {
    struct elf_symbolizer *self = elf_symbolizer_of(base);
    load(self);
    self->locations.count = 0;
    struct go_function go;
    if (find_in_go(self, address, &go)) {
        go_table_locate(self->go, &go, address, &self->locations);
        if (!symbolizer_is_intact(&self->base, self->base.binary))
            return 0;
    } else {
        locate_by_dwarf(self, address);
        if (self->locations.count || self->fetched)
            name_real_function(self, address);
    }
    vec_each (location, &self->locations)
        location->function.short_name = "";
    *locations = self->locations.items;
    return self->locations.count;
}

struct symbolizer *elf_symbolizer_new(const struct binary *binary) {
    static const struct symbolizer_kind kind = {find_function, name_slot, may_have_lines, locate,
                                                free_symbolizer};
    struct elf_symbolizer *self = xcalloc(1, sizeof *self);
    self->base = (struct symbolizer){&kind, binary};
    return &self->base;
}
