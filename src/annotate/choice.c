#include "annotate/choice.h"

#include "analysis/short_name.h"
#include "base/text.h"

struct ranked_symbol {
    uint32_t id;
    uint64_t weight;
    bool present;
};

typedef VEC(struct ranked_symbol) ranking;

static int heaviest_first(const void *left, const void *right) {
    const struct ranked_symbol *a = left, *b = right;
    return a->weight != b->weight ? ORDER_OF(b->weight, a->weight) : ORDER_OF(a->id, b->id);
}

/* A frame's labels are the real function's, and then those of inlined ones. */
static void weigh(const struct analysis *analysis, const struct cell *cell, bool with_inlined,
                  ranking *symbols) {
    uint32_t frame = analysis_label(analysis, analysis->shape.stacks[cell->stack].leaf)->frame;
    if (frame == NO_FRAME)
        return;
    const uint32_t *first = analysis->names.first_label.items + frame;
    for (uint32_t label = first[0]; label < (with_inlined ? first[1] : first[0] + 1); label++)
        symbols->items[analysis_label(analysis, label)->symbol].weight += cell->cost.weight;
}

static void mark_present(const struct analysis *analysis, uint32_t stack, bool *seen,
                         ranking *symbols) {
    const struct profile_stack *stacks = analysis->profile->stacks.items;
    for (; stack && !seen[stack]; stack = stacks[stack].callers) {
        seen[stack] = true;
        const uint32_t *first = analysis->names.first_label.items + stacks[stack].frame;
        for (uint32_t label = first[0]; label < first[1]; label++)
            symbols->items[analysis_label(analysis, label)->symbol].present = true;
    }
}

static ranking rank(const struct analysis *analysis, const cell_vec *cells, bool with_inlined) {
    ranking symbols = {0};
    for (uint32_t id = 0; id < analysis->names.symbols.count; id++)
        vec_push(&symbols, (struct ranked_symbol){id});
    bool *seen = xcalloc(analysis->profile->stacks.count + 1, sizeof *seen);
    for (size_t i = 0; i < cells->count && symbols.count; i++) {
        weigh(analysis, &cells->items[i], with_inlined, &symbols);
        mark_present(analysis, cells->items[i].stack, seen, &symbols);
    }
    free(seen);
    vec_sort(&symbols, heaviest_first);
    return symbols;
}

void choose_hottest(const struct analysis *analysis, const cell_vec *cells, uint64_t least_weight,
                    u32_vec *symbols) {
    ranking ranked = rank(analysis, cells, false);
    vec_each (symbol, &ranked)
        if (symbol->weight >= MAX_OF(least_weight, 1) &&
            analysis_symbol(analysis, symbol->id)->kind != SYMBOL_TRUNCATED)
            vec_push(symbols, symbol->id);
    vec_free(&ranked);
}

static bool is_unscoped_form(const char *name, const char *scoped) {
    if (!text_ends_with(scoped, name) || strlen(scoped) == strlen(name))
        return false;
    return strchr(":./", scoped[strlen(scoped) - strlen(name) - 1]);
}

enum likeness { UNLIKE, LIKE_WITHOUT_SCOPE, LIKE_IN_SHORT_FORM, EQUAL };

static enum likeness compare_names(const struct symbol *symbol, const char *name,
                                   const char *short_name) {
    if (text_equal(symbol->name, name))
        return EQUAL;
    struct buffer own = {0};
    append_short_name(&own, symbol->name, length_without_clone_suffix(symbol->name));
    char *text = buffer_text(&own);
    bool same = text_equal(symbol->full_name, name) || text_equal(text, short_name);
    if (text_ends_with(text, ">") && strchr(text, '<') > text)
        *strrchr(text, '<') = '\0';
    enum likeness likeness = same ? LIKE_IN_SHORT_FORM
                             : text_equal(text, name) || is_unscoped_form(name, text)
                                 ? LIKE_WITHOUT_SCOPE
                                 : UNLIKE;
    vec_free(&own);
    return likeness;
}

static bool complain(const struct analysis *analysis, const ranking *ranked, const char *name,
                     struct error *error) {
    text_vec names = {0};
    const char *nearest = NULL;
    vec_each (symbol, ranked) {
        const char *candidate = analysis_symbol(analysis, symbol->id)->name;
        if (symbol->present)
            vec_push(&names, candidate);
        if (symbol->present && !nearest && strstr(candidate, name))
            nearest = candidate;
    }
    if (!nearest)
        nearest = text_nearest(name, names.items, names.count);
    vec_free(&names);
    return nearest ? error_set(error, "'%s' has no samples; did you mean '%s'?", name, nearest)
                   : error_set(error, "'%s' has no samples; 'perch report' lists what has", name);
}

bool choose_named(const struct analysis *analysis, const cell_vec *cells, const char *name,
                  u32_vec *symbols, struct error *error) {
    ranking ranked = rank(analysis, cells, true);
    struct buffer short_name = {0};
    append_short_name(&short_name, name, length_without_clone_suffix(name));
    enum likeness best = LIKE_WITHOUT_SCOPE;
    vec_each (symbol, &ranked) {
        enum likeness likeness = symbol->present
                                     ? compare_names(analysis_symbol(analysis, symbol->id), name,
                                                     buffer_text(&short_name))
                                     : UNLIKE;
        if (likeness > best)
            symbols->count = 0;
        best = MAX_OF(best, likeness);
        if (likeness == best)
            vec_push(symbols, symbol->id);
    }
    bool found = symbols->count || complain(analysis, &ranked, name, error);
    vec_free(&short_name);
    vec_free(&ranked);
    return found;
}
