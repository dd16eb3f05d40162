#include "object/demangler.h"

#include "base/text.h"

#include <windows.h>

#include <dbghelp.h>

enum { MICROSOFT_SYMBOL_LIMIT = 4096 }; /* the compiler hashes longer ones */

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): neither has a header. */
/* libiberty's C++ demangler, as GCC's libsupc++ carries it. 0 is success. */
int __gcclibcxx_demangle_callback(const char *symbol, demangler_output *output, void *context);
/* The C library's own UnDecorateSymbolName. Unlike DbgHelp's, it may be called from any thread. */
char *__unDName(char *room, const char *symbol, int room_size, void *(*allocate)(size_t),
                void (*release)(void *), unsigned short flags);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

bool demangler_rust(const char *symbol, demangler_output *output, void *context) {
    return false;
}

bool demangler_itanium(const char *symbol, bool has_deep_stack, demangler_output *output,
                       void *context) {
    return symbol[1] == 'Z' && __gcclibcxx_demangle_callback(symbol, output, context) == 0;
}

const char *demangler_microsoft(struct arena *arena, const char *symbol) {
    const unsigned short like_itanium = UNDNAME_NO_MS_KEYWORDS | UNDNAME_NO_FUNCTION_RETURNS |
                                        UNDNAME_NO_ALLOCATION_LANGUAGE |
                                        UNDNAME_NO_ACCESS_SPECIFIERS | UNDNAME_NO_MEMBER_TYPE;
    if (strlen(symbol) > MICROSOFT_SYMBOL_LIMIT)
        return NULL;
    char *spelled = __unDName(NULL, symbol, 0, malloc, free, like_itanium);
    size_t length = spelled ? strlen(spelled) : 0;
    while (length && spelled[length - 1] == ' ')
        length--;
    const char *name = length ? arena_copy(arena, spelled, length) : NULL;
    free(spelled);
    return name;
}
