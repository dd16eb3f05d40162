#include "analysis/lookup.h"

#include "analysis/histogram.h"
#include "analysis/pattern.h"
#include "base/text.h"

#include <strings.h>

static bool mark_exact(const struct analysis *analysis, const char *word, bool *marks) {
    bool found = false;
    vec_each (label, &analysis->names.labels) {
        if (text_equal(analysis_symbol(analysis, label->symbol)->name, word) ||
            (label->frame != NO_FRAME &&
             text_equal(analysis->profile->functions.items[label->function].name, word)))
            found = marks[label->symbol] = true;
    }
    return found;
}

static bool is_member_named(const char *name, const char *word) {
    size_t length = strlen(name), word_length = strlen(word);
    return length > word_length && text_ends_with(name, word) &&
           strchr(":.", name[length - word_length - 1]);
}

static bool mark_members(const struct analysis *analysis, const char *word, bool *marks) {
    bool found = false;
    for (uint32_t id = 0; id < analysis->names.symbols.count; id++)
        found |= marks[id] = is_member_named(analysis_symbol(analysis, id)->name, word);
    return found;
}

static bool mark_matching(const struct analysis *analysis, const char *word, bool *marks) {
    struct pattern *pattern = pattern_new(word, NULL);
    bool found = false;
    for (uint32_t id = 0; pattern && id < analysis->names.symbols.count; id++)
        found |= marks[id] = pattern_matches(pattern, analysis_symbol(analysis, id)->name);
    pattern_free(pattern);
    return found;
}

static void fail_with_nearest(const struct analysis *analysis, const char *word,
                              struct error *error) {
    text_vec names = {0};
    vec_each (symbol, &analysis->names.symbols)
        vec_push(&names, symbol->name);
    const char *nearest = text_nearest(word, names.items, names.count);
    if (nearest)
        error_fill(error, 0, false, "no sample has a function '%s'; did you mean '%s'?", word,
                   nearest);
    else
        error_fill(error, 0, false, "no sample has a function '%s'", word);
    vec_free(&names);
}

bool *lookup_symbols(const struct analysis *analysis, const char *word, struct error *error) {
    bool *marks = xcalloc(analysis->names.symbols.count, sizeof *marks);
    if (mark_exact(analysis, word, marks) || mark_members(analysis, word, marks) ||
        mark_matching(analysis, word, marks))
        return marks;
    fail_with_nearest(analysis, word, error);
    free(marks);
    return NULL;
}

/* Windows spells some of its own as KERNEL32.DLL. */
static bool is_library(const char *name) {
    const char *ending = strrchr(name, '.');
    return strstr(name, ".so.") ||
           (ending && (text_equal(ending, ".so") || strcasecmp(ending, ".dll") == 0));
}

static bool is_program(const struct symbol *symbol) {
    const char *name = symbol->module;
    return symbol->kind == SYMBOL_NATIVE && *name && *name != '[' && !is_library(name);
}

const char *main_program(const struct analysis *analysis, const cell_vec *cells) {
    struct histogram modules = histogram_build(analysis, cells, &(struct sort_keys){{SORT_DSO}, 1});
    histogram_sort(&modules, ORDER_BY_TOTAL);
    const char *program = NULL;
    vec_each (row, &modules.rows)
        if (!program && is_program(row_symbol(analysis, row)))
            program = row_symbol(analysis, row)->module;
    histogram_free(&modules);
    return program;
}
