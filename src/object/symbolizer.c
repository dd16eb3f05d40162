#include "object/format.h"
#include "object/symbolizer_kind.h"

struct symbolizer *symbolizer_new(const struct binary *binary) {
    return binary_format(binary)->symbolizer_new(binary);
}

void symbolizer_free(struct symbolizer *symbolizer) {
    if (!symbolizer)
        return;
    string_vec_free(&symbolizer->warnings);
    symbolizer->kind->free(symbolizer);
}

void symbolizer_use_server(struct symbolizer *symbolizer, struct debug_server *server) {
    symbolizer->server = server;
}

bool symbolizer_function(struct symbolizer *symbolizer, uint64_t address,
                         struct profile_function *function) {
    return symbolizer->kind->function(symbolizer, address, function);
}

const char *symbolizer_slot(struct symbolizer *symbolizer, uint64_t slot) {
    return symbolizer->kind->slot(symbolizer, slot);
}

bool symbolizer_may_have_lines(struct symbolizer *symbolizer) {
    return symbolizer->kind->may_have_lines(symbolizer);
}

size_t symbolizer_locate(struct symbolizer *symbolizer, uint64_t address,
                         const struct profile_location **locations) {
    return symbolizer->kind->locate(symbolizer, address, locations);
}

const char *symbolizer_take_warning(struct symbolizer *symbolizer) {
    return symbolizer->warnings_taken < symbolizer->warnings.count
               ? symbolizer->warnings.items[symbolizer->warnings_taken++]
               : NULL;
}

void symbolizer_keep_warning(struct symbolizer *symbolizer) {
    if (symbolizer->trouble.message[0])
        vec_push(&symbolizer->warnings, xstrdup(symbolizer->trouble.message));
    symbolizer->trouble.message[0] = '\0';
}

bool symbolizer_is_intact(struct symbolizer *symbolizer, const struct binary *file) {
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
