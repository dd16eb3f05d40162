#include "object/demangler.h"

/* Keeps out libiberty.h, whose allocators clash with ours; demangle.h needs only its macros. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

bool demangler_rust(const char *symbol, demangler_output *output, void *context) {
    bool legacy = symbol[1] == 'Z';
    return rust_demangle_callback(symbol, legacy ? DMGL_VERBOSE : 0, output, context);
}

bool demangler_itanium(const char *symbol, bool has_deep_stack, demangler_output *output,
                       void *context) {
    int limit = has_deep_stack ? DMGL_NO_RECURSE_LIMIT : 0;
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI | limit, output, context);
}

const char *demangler_microsoft(struct arena *arena, const char *symbol) {
    return NULL;
}
