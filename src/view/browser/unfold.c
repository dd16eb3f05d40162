#include "view/browser/unfold.h"

enum {
    SHORTEST_ELISION = 8,
    ALWAYS_SHOWN = 3, /* branches of a fork */
    SMALLEST_REST = 3,
    HOT_STEPS = 200, /* for one key press */
    HOT_LINES = 30,
};

#define SMALL_BRANCH 0.04 /* of its fork */
#define HOT_BRANCH 0.1    /* of the line that is unfolded */
#define HOT_LINE 0.01     /* of all the kept samples */

struct unfolding {
    struct sheet *sheet;
    sheet_line_vec *out;
    double hot_weight; /* branches this heavy unfold unasked, for so many steps */
    size_t steps;
    sheet_line_vec pending;
};

/* Where a row is all of a function, the tree of its thread has its callees too. */
static bool rows_are_functions(const struct sort_keys *keys) {
    return sort_keys_have(keys, SORT_SYMBOL) && !sort_keys_have(keys, SORT_SRCFILE) &&
           !sort_keys_have(keys, SORT_SRCLINE) && !sort_keys_have(keys, SORT_ADDRESS);
}

struct grove *unfold_grove(struct sheet *sheet, const struct row *row) {
    const struct sort_keys *keys = &sheet->table.keys;
    if (rows_are_functions(keys) && keys->count == 1u + sort_keys_have(keys, SORT_DSO))
        row = NULL;
    struct grove *grove = map_get_pointer(&sheet->groves, (uintptr_t)row);
    if (grove)
        return grove;
    cell_vec cells = {0};
    if (row)
        sheet_cells_of(sheet, row, !rows_are_functions(keys), &cells);
    grove = xcalloc(1, sizeof *grove);
    grove->tree =
        call_tree_build(sheet->scene->analysis, row ? &cells : &sheet->cells, TREE_FOLD_RECURSION);
    map_put_pointer(&sheet->groves, (uintptr_t)row, grove);
    vec_free(&cells);
    return grove;
}

static void expand_function(const struct sheet *sheet, struct grove *grove, const struct row *row,
                            branch_vec *branches) {
    const struct report_request *request = &sheet->outlook->request;
    enum branch_kind kind = request->tree == TREE_CALLEES ? BRANCH_CALLEES
                            : request->order == ORDER_BY_SELF && row->self.weight
                                ? BRANCH_SELF_CALLERS
                                : BRANCH_CALLERS;
    uint32_t symbol = analysis_label(sheet->scene->analysis, row->label)->symbol;
    if (!grove->starts[kind].count)
        branches_from_symbols(&grove->tree, kind, NULL, &grove->starts[kind]);
    vec_each (start, &grove->starts[kind])
        if (start->symbol == symbol)
            branch_expand(&grove->tree, start, branches);
}

/* Any other row opens into the functions that have its own time, or into their call tree. */
static const struct grove *expand_row(struct sheet *sheet, const struct row *row,
                                      branch_vec *branches) {
    struct grove *grove = unfold_grove(sheet, row);
    if (rows_are_functions(&sheet->table.keys))
        expand_function(sheet, grove, row, branches);
    else if (sheet->outlook->request.tree == TREE_CALLEES)
        branches_from_roots(&grove->tree, branches);
    else
        branches_from_symbols(&grove->tree, BRANCH_SELF_CALLERS, NULL, branches);
    return grove;
}

void unfold_drop_small(const struct sheet *sheet, branch_vec *branches) {
    for (; branches->count && cost_percent(&vec_last(branches).total, &sheet->base) <
                                  sheet->outlook->request.percent_limit;
         branches->count--)
        vec_free(&vec_last(branches).tips);
}

static bool leads_on(const struct grove *grove, const struct branch *branch) {
    vec_each (tip, &branch->tips) {
        const struct call_node *node = &grove->tree.nodes.items[tip->node];
        if (branch->kind == BRANCH_CALLEES ? node->first_child : node->parent)
            return true;
    }
    return false;
}

static struct sheet_line line_below(const struct sheet *sheet, const struct sheet_line *above,
                                    enum sheet_line_kind kind, const struct branch *branch) {
    return (struct sheet_line){
        .kind = kind,
        .depth = above->depth + 1,
        .guides = above->guides << 1,
        .identity = identity_below(above->identity + kind,
                                   analysis_symbol(sheet->scene->analysis, branch->symbol)),
        .branch = xmemdup(branch, sizeof *branch),
        .grove = above->grove,
    };
}

/* Makes one line of the last `count`, if they are many, but for the very last. */
static void elide(sheet_line_vec *lines, size_t count) {
    if (count <= SHORTEST_ELISION)
        return;
    size_t first = lines->count - count;
    struct sheet_line *kept = &lines->items[first];
    kept->kind = SHEET_REPEATS;
    kept->count = (uint32_t)count - 1;
    for (size_t i = 1; i < kept->count; i++) {
        cost_add(&kept->branch->self, &kept[i].branch->self);
        free(kept[i].branch);
    }
    vec_remove(lines, first + 1, count - 2);
}

/* Adds lines for as long as there is just one branch, and leaves the fork in `branches`. */
static void follow_chain(struct unfolding *unfolding, const struct sheet_line *above,
                         branch_vec *branches) {
    struct map seen = {0};
    size_t repeats = 0;
    if (above->branch)
        map_put(&seen, above->branch->symbol, true);
    for (unfold_drop_small(unfolding->sheet, branches); branches->count == 1;
         unfold_drop_small(unfolding->sheet, branches)) {
        struct branch only = branches->items[--branches->count];
        branch_expand(&above->grove->tree, &only, branches);
        vec_free(&only.tips);
        if (map_get(&seen, only.symbol)) {
            repeats++;
        } else {
            elide(unfolding->out, repeats);
            repeats = 0;
            map_put(&seen, only.symbol, true);
        }
        struct sheet_line line = line_below(unfolding->sheet, above, SHEET_CHAIN, &only);
        line.identity += 2 * seen.count + (repeats << 32);
        vec_push(unfolding->out, line);
    }
    elide(unfolding->out, repeats);
    map_free(&seen);
}

static bool wants_unfolding(struct unfolding *unfolding, struct sheet_line *line) {
    struct map *unfolded = &unfolding->sheet->outlook->unfolded;
    if (line->barren || !unfolded->count)
        return false;
    uint64_t identity = sheet_identity(unfolding->sheet, line);
    if (unfolding->steps && line->branch &&
        (double)line->branch->total.weight >= unfolding->hot_weight) {
        unfolding->steps--;
        map_put(unfolded, identity, true);
    }
    return map_get(unfolded, identity);
}

/* Puts one line in the place of a fork's small branches, unless the user has asked for them.
 * Returns whether it did. */
static bool gather_rest(struct unfolding *unfolding, const struct sheet_line *above,
                        branch_vec *branches) {
    double weight = 0;
    vec_each (branch, branches)
        weight += (double)branch->total.weight;
    size_t shown = ALWAYS_SHOWN;
    while (shown < branches->count &&
           (double)branches->items[shown].total.weight >= SMALL_BRANCH * weight)
        shown++;
    uint64_t identity = above->identity + 1;
    if (shown + SMALLEST_REST > branches->count ||
        map_get(&unfolding->sheet->outlook->unfolded, identity))
        return false;
    struct sheet_line rest =
        line_below(unfolding->sheet, above, SHEET_REST, &(struct branch){branches->items[0].kind});
    rest.identity = identity;
    for (; branches->count > shown; branches->count--, rest.count++) {
        cost_add(&rest.branch->total, &vec_last(branches).total);
        cost_add(&rest.branch->self, &vec_last(branches).self);
        vec_free(&vec_last(branches).tips);
    }
    vec_push(&unfolding->pending, rest);
    return true;
}

static void add_line(struct unfolding *unfolding, struct sheet_line line) {
    branch_vec branches = {0};
    if (line.kind == SHEET_REST) {
        vec_push(unfolding->out, line);
        return;
    }
    line.barren = line.branch && !leads_on(line.grove, line.branch);
    line.unfolded = wants_unfolding(unfolding, &line);
    if (line.unfolded && line.branch)
        branch_expand(&line.grove->tree, line.branch, &branches);
    else if (line.unfolded)
        line.grove = expand_row(unfolding->sheet, line.row, &branches);
    vec_push(unfolding->out, line);
    if (line.unfolded)
        follow_chain(unfolding, &line, &branches);
    bool has_rest = gather_rest(unfolding, &line, &branches);
    for (size_t i = branches.count; i-- > 0;) {
        struct sheet_line fork =
            line_below(unfolding->sheet, &line, SHEET_FORK, &branches.items[i]);
        fork.guides |= has_rest || i + 1 < branches.count;
        vec_push(&unfolding->pending, fork);
    }
    vec_free(&branches);
}

static void add_all(struct unfolding *unfolding, struct sheet_line line) {
    add_line(unfolding, line);
    while (unfolding->pending.count)
        add_line(unfolding, unfolding->pending.items[--unfolding->pending.count]);
    vec_free(&unfolding->pending);
}

void unfold_append(struct sheet *sheet, struct sheet_line line) {
    add_all(&(struct unfolding){sheet, &sheet->lines}, line);
}

void unfold_remove(struct sheet *sheet, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        if (sheet->lines.items[i].branch)
            vec_free(&sheet->lines.items[i].branch->tips);
        free(sheet->lines.items[i].branch);
    }
    vec_remove(&sheet->lines, first, count);
}

void fold_line(struct sheet *sheet, size_t index) {
    struct sheet_line *line = &sheet->lines.items[index];
    size_t below = 0;
    while (index + below + 1 < sheet->lines.count && line[below + 1].depth > line->depth)
        below++;
    line->unfolded = false;
    map_remove(&sheet->outlook->unfolded, sheet_identity(sheet, line));
    unfold_remove(sheet, index + 1, below);
}

static double weight_of(const struct sheet *sheet, const struct sheet_line *line) {
    if (line->branch)
        return (double)line->branch->total.weight;
    const struct report_request *request = &sheet->outlook->request;
    bool by_self = request->order == ORDER_BY_SELF && request->tree == TREE_CALLERS;
    return (double)(by_self && line->row->self.weight ? line->row->self : line->row->total).weight;
}

void unfold_line(struct sheet *sheet, size_t index, bool hot) {
    sheet_line_vec fresh = {0}, *lines = &sheet->lines;
    if (lines->items[index].kind == SHEET_REST) {
        map_put(&sheet->outlook->unfolded, lines->items[index].identity, true);
        index = unfolded_from(sheet, index);
        hot = false;
    }
    fold_line(sheet, index);
    struct sheet_line line = lines->items[index];
    map_put(&sheet->outlook->unfolded, line.identity, true);
    add_all(&(struct unfolding){sheet, &fresh, HOT_BRANCH * weight_of(sheet, &line),
                                hot ? HOT_STEPS : 0},
            line);
    size_t after = lines->count - index - 1;
    vec_resize(lines, index + fresh.count + after);
    memmove(lines->items + index + fresh.count, lines->items + index + 1, after * sizeof line);
    memcpy(lines->items + index, fresh.items, fresh.count * sizeof line);
    vec_free(&fresh);
}

void unfold_hottest(struct sheet *sheet) {
    for (size_t i = 0, done = 0; i < sheet->lines.count && done < HOT_LINES; i++) {
        const struct sheet_line *line = &sheet->lines.items[i];
        if (line->depth)
            continue;
        if (!done++ || weight_of(sheet, line) >= HOT_LINE * (double)sheet->kept.weight)
            unfold_line(sheet, i, true);
    }
}

size_t unfolded_from(const struct sheet *sheet, size_t index) {
    uint32_t depth = sheet->lines.items[index].depth;
    while (depth && sheet->lines.items[index].depth >= depth)
        index--;
    return index;
}
