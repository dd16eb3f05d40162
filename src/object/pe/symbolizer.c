#include "object/pe/symbolizer.h"

#include "object/demangle.h"
#include "object/pe/names.h"
#include "object/pe/pdb.h"
#include "object/pe/symbols.h"
#include "object/symbolizer_kind.h"

struct pe_symbolizer {
    struct symbolizer base;
    struct pe_names *names; /* NULL until first used */
    struct pdb *pdb;
    bool pdb_sought;
    struct arena answer;
    location_vec locations;
};

static struct pe_symbolizer *loaded(struct symbolizer *base) {
    struct pe_symbolizer *self = CONTAINER_OF(base, struct pe_symbolizer, base);
    if (!self->names)
        self->names = pe_names_new(base->binary);
    return self;
}

static bool find_function(struct symbolizer *base, uint64_t address,
                          struct profile_function *function) {
    struct pe_symbolizer *self = loaded(base);
    arena_free(&self->answer);
    bool found = pe_names_find(self->names, address, &self->answer, function);
    return symbolizer_is_intact(base, base->binary) && found;
}

static const char *name_slot(struct symbolizer *base, uint64_t slot) {
    struct pe_symbolizer *self = loaded(base);
    arena_free(&self->answer);
    const char *symbol = pe_import_at(pe_names_file(self->names), slot, &self->answer);
    return symbol && binary_is_unchanged(base->binary) ? demangle(&self->answer, symbol) : NULL;
}

static bool may_have_lines(struct symbolizer *base) {
    struct pe_symbolizer *self = loaded(base);
    if (self->pdb_sought)
        return self->pdb;
    return pdb_is_supported && *pe_names_file(self->names)->headers.codeview.pdb_path;
}

static size_t locate(struct symbolizer *base, uint64_t address,
                     const struct profile_location **locations) {
    struct pe_symbolizer *self = loaded(base);
    if (!may_have_lines(base))
        return 0;
    if (!self->pdb_sought && symbolizer_is_intact(base, base->binary))
        self->pdb = pdb_open(pe_names_file(self->names), &base->trouble);
    self->pdb_sought = true;
    symbolizer_keep_warning(base);
    struct profile_function known;
    if (!find_function(base, address, &known))
        known = (struct profile_function){0};
    self->locations.count = 0;
    if (self->pdb)
        pdb_locate(self->pdb, address, &known, &self->answer, &self->locations);
    *locations = self->locations.items;
    return self->locations.count;
}

static void free_symbolizer(struct symbolizer *base) {
    struct pe_symbolizer *self = CONTAINER_OF(base, struct pe_symbolizer, base);
    pdb_close(self->pdb);
    pe_names_free(self->names);
    arena_free(&self->answer);
    vec_free(&self->locations);
    free(self);
}

struct symbolizer *pe_symbolizer_new(const struct binary *binary) {
    static const struct symbolizer_kind kind = {find_function, name_slot, may_have_lines, locate,
                                                free_symbolizer};
    struct pe_symbolizer *self = xcalloc(1, sizeof *self);
    self->base = (struct symbolizer){&kind, binary};
    return &self->base;
}
