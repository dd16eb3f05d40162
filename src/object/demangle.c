#include "object/demangle.h"

#include "base/text.h"
#include "base/units.h"
#include "object/demangler.h"
#include "os/bounded.h"

#include <setjmp.h>

enum {
    SHORT_SYMBOL = 160,
    LONG_SYMBOL = 1000, /* libiberty refuses more, unless it is promised a large stack */
    SYMBOL_LIMIT = 32 * 1024,
    NAME_LIMIT = 256 * 1024,
};

struct demangling {
    const char *symbol;
    size_t symbol_length;
    char *name; /* NAME_LIMIT bytes */
    size_t length;
    bool done;
    jmp_buf too_long;
};

/* Back references let a short symbol stand for an exponentially long name. */
static void append(const char *text, size_t length, void *context) {
    struct demangling *job = context;
    if (length > NAME_LIMIT - job->length)
        longjmp(job->too_long, 1);
    if (length) /* an empty Rust identifier comes as NULL */
        memcpy(job->name + job->length, text, length);
    job->length += length;
}

static bool as_cplusplus(struct demangling *job) {
    job->length = 0;
    return demangler_itanium(job->symbol, job->symbol_length > LONG_SYMBOL, append, job);
}

/* A legacy Rust symbol is a valid C++ one too, so Rust goes first. */
static void spell_out(void *context) {
    struct demangling *job = context;
    if (setjmp(job->too_long) == 0)
        job->done = demangler_rust(job->symbol, append, job) || as_cplusplus(job);
}

/* libiberty can also work for ages without any output: in search of a C++ parameter pack, and over
 * the lifetimes of a Rust binder. */
static bool needs_bounds(const char *symbol, size_t length) {
    if (length > LONG_SYMBOL)
        return true;
    if (symbol[1] == 'R')
        return strstr(symbol, "FG") || strstr(symbol, "DG");
    return length > SHORT_SYMBOL &&
           (strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ"));
}

const char *demangle(struct arena *arena, const char *symbol) {
    if (*symbol == '?') {
        const char *name = demangler_microsoft(arena, symbol);
        return name ? name : arena_strdup(arena, symbol);
    }
    size_t length = strcspn(symbol, "@");
    symbol = arena_copy(arena, symbol, length ? length : strlen(symbol));
    if ((!text_starts_with(symbol, "_Z") && !text_starts_with(symbol, "_R")) ||
        length > SYMBOL_LIMIT)
        return symbol;
    struct demangling job = {symbol, length, xmalloc(NAME_LIMIT)};
    if (needs_bounds(symbol, length))
        bounded_call(spell_out, &job, 32 * MIB, SECOND / 2);
    else
        spell_out(&job);
    const char *name = job.done ? arena_copy(arena, job.name, job.length) : symbol;
    free(job.name);
    return name;
}
