/* Both sides in one graph. The verdicts are the comparison's: the page only shows where they lie.
 */
#include "analysis/matching.h"
#include "base/text.h"
#include "view/diff.h"
#include "view/flame/document.h"
#include "view/header.h"

struct pairing {
    run_vec runs[SIDE_COUNT]; /* one each, of all the side's files */
    struct matching matching;
    enum side side;
};

static uint32_t match_symbol(void *context, struct symbol *symbol) {
    struct pairing *pairing = context;
    const struct run *run = pairing->runs[pairing->side].items;
    struct run_function function = {symbol->name, symbol->qualifier, .kind = symbol->kind,
                                    .unnamed = symbol->flags & FUNCTION_UNNAMED};
    while (function.module + 1 < run->modules.count &&
           !text_equal(run->modules.items[function.module].name, symbol->module))
        function.module++;
    struct match match = matching_find(&pairing->matching, run, &function);
    if (match.name != symbol->name)
        symbol->name = symbol->full_name = match.name;
    symbol->qualifier = match.qualifier;
    return match.id;
}

static void add_side(struct flame_graph *graph, struct pairing *pairing,
                     const struct flame_side *side, flame_entry_vec *entries) {
    const cell_vec *cells = &side->selection->cells;
    uint32_t *leaves =
        flame_graph_add(graph, &(struct flame_input){side->analysis, cells, match_symbol, pairing});
    vec_each (cell, cells)
        vec_push(entries, (struct flame_entry){0, leaves[cell - cells->items], pairing->side,
                                               cell->state, .cost = cell->cost});
    free(leaves);
}

static void write_row(struct json *json, const struct compared_row *row) {
    json_open_object(json, NULL, JSON_FLAT);
    flame_json_text(json, "name", row->name);
    flame_json_text(json, "qualifier", row->qualifier);
    flame_json_text(json, "module", row->module);
    json_number(json, "before", row->change.before, 4);
    json_number(json, "after", row->change.after, 4);
    json_number(json, "low", row->change.low, 4);
    json_number(json, "high", row->change.high, 4);
    json_bool(json, "significant", row->change.significant);
    json_close(json);
}

static void write_comparison(struct json *json, const struct flame_side sides[SIDE_COUNT],
                             const struct comparison *comparison) {
    const struct change *total = &comparison->total;
    json_open_object(json, "comparison", JSON_LINES);
    json_bool(json, "ofShares", comparison->of_shares);
    json_string(json, "verdict",
                !total->significant            ? "unsure"
                : total->after > total->before ? "more"
                                               : "less");
    json_open_array(json, "divisors", JSON_FLAT);
    for (int side = 0; side < SIDE_COUNT; side++)
        json_number(json, NULL,
                    comparison->of_shares
                        ? (double)MAX_OF(sides[side].selection->kept.weight, 1) / 100
                        : (double)sides[side].runs,
                    2);
    json_close(json);
    json_open_array(json, "rows", JSON_LINES);
    vec_each (row, &comparison->rows)
        write_row(json, row);
    json_close(json);
    json_close(json);
}

static bool has_sentence(const string_vec *sentences, const char *wanted) {
    vec_each (sentence, sentences)
        if (text_equal(*sentence, wanted))
            return true;
    return false;
}

static void add_caveats(const struct flame_side sides[SIDE_COUNT], string_vec *sentences) {
    static const char *const prefixes[] = {[BEFORE] = "Before: ", [AFTER] = "After: "};
    string_vec own[SIDE_COUNT] = {0};
    for (int side = 0; side < SIDE_COUNT; side++)
        header_caveats_and_notes(sides[side].analysis, sides[side].selection, &own[side]);
    for (int side = 0; side < SIDE_COUNT; side++) {
        vec_each (sentence, &own[side]) {
            bool is_shared = has_sentence(&own[!side], *sentence);
            if (!is_shared || side == BEFORE)
                vec_push(sentences, xasprintf("%s%s", is_shared ? "" : prefixes[side], *sentence));
        }
    }
    string_vec_free(&own[BEFORE]);
    string_vec_free(&own[AFTER]);
}

static void add_sentences(const struct flame_side sides[SIDE_COUNT],
                          const struct comparison *comparison, string_vec *sentences) {
    vec_push(sentences, diff_verdict(comparison, sides[BEFORE].selection->event));
    if (comparison->knows_spread)
        vec_push(sentences, xasprintf("Figures are means of %zu and %zu runs, whose spread is in "
                                      "the intervals.",
                                      comparison->runs[BEFORE], comparison->runs[AFTER]));
    else
        vec_push(sentences, xstrdup("One recording a side: intervals cover sampling error, not the "
                                    "spread from run to run."));
    add_caveats(sides, sentences);
}

static char *title_of(const struct flame_side sides[SIDE_COUNT]) {
    const char *before = profile_property(sides[BEFORE].analysis->profile, PROPERTY_COMMAND),
               *after = profile_property(sides[AFTER].analysis->profile, PROPERTY_COMMAND);
    if (!*before || !*after)
        return xstrdup("Before and after");
    return text_equal(before, after) ? xasprintf("%s, before and after", after)
                                     : xasprintf("%s → %s", before, after);
}

void write_flame_diff(FILE *out, const struct flame_side sides[SIDE_COUNT],
                      const struct comparison *comparison) {
    struct pairing pairing = {0};
    for (int side = 0; side < SIDE_COUNT; side++)
        vec_push(&pairing.runs[side], run_from(sides[side].analysis, sides[side].selection));
    pairing.matching = matching_new(pairing.runs);
    struct flame_graph graph = {0};
    flame_entry_vec entries = {0};
    /* Modules are named as they are after the change, as in the comparison's rows. */
    for (int side = AFTER; side >= BEFORE; side--) {
        pairing.side = side;
        add_side(&graph, &pairing, &sides[side], &entries);
    }

    const struct profile_event *event = sides[BEFORE].selection->event;
    struct json json = {out};
    string_vec sentences = {0};
    char *title = title_of(sides);
    add_sentences(sides, comparison, &sentences);
    flame_document_begin(&json, title, &sentences, event);
    write_comparison(&json, sides, comparison);
    flame_document_end(&json, &graph, &entries, event->period, NULL);
    free(title);
    vec_free(&entries);
    flame_graph_free(&graph);
    matching_free(&pairing.matching);
    runs_free(&pairing.runs[BEFORE]);
    runs_free(&pairing.runs[AFTER]);
}
