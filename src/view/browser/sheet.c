#include "view/browser/sheet.h"

#include "analysis/pattern.h"
#include "base/text.h"
#include "view/browser/unfold.h"

#include <ctype.h>

void outlook_free(struct outlook *outlook) {
    zooms_free(&outlook->zooms);
    vec_free(&outlook->search);
    map_free(&outlook->unfolded);
}

bool sheet_has_modules(const struct sheet *sheet) {
    const struct sort_keys *keys = &sheet->outlook->request.keys;
    return !sheet->outlook->from_top &&
           (sort_keys_have(keys, SORT_SYMBOL) || sort_keys_have(keys, SORT_DSO) ||
            sort_keys_have(keys, SORT_ADDRESS));
}

bool sheet_keeps_leaf(const struct sheet *sheet, const struct cell *cell) {
    const struct analysis *analysis = sheet->scene->analysis;
    return zooms_keep_symbol(&sheet->outlook->zooms,
                             analysis_symbol(analysis, leaf_of(analysis, cell)->symbol));
}

/* A zoom to code hides rows where it can, so that totals still count the calls that leave it. */
static void choose_cells(struct sheet *sheet) {
    const struct analysis *analysis = sheet->scene->analysis;
    const struct outlook *outlook = sheet->outlook;
    bool keeps_other_code = sheet_has_modules(sheet) && !outlook->relative;
    vec_each (cell, &sheet->selection->cells) {
        if (!zooms_keep_cell(&outlook->zooms, analysis, cell))
            continue;
        bool kept = sheet_keeps_leaf(sheet, cell);
        if (kept)
            cost_add(&sheet->kept, &cell->cost);
        if (kept || keeps_other_code)
            vec_push(&sheet->cells, *cell);
    }
    sheet->base = outlook->relative ? sheet->kept : sheet->selection->whole;
}

void sheet_build(struct sheet *sheet, const struct scene *scene, const struct selection *selection,
                 struct outlook *outlook) {
    *sheet = (struct sheet){scene, selection, outlook};
    choose_cells(sheet);
    if (!outlook->from_top)
        sheet->table = histogram_build(scene->analysis, &sheet->cells, &outlook->request.keys);
    if (!outlook->from_top && outlook->request.order != ORDER_BY_SELF)
        histogram_sort(&sheet->table, outlook->request.order);
    sheet_list(sheet);
}

struct search {
    const char *word;
    struct pattern *pattern; /* NULL unless the word looks like one, and is valid */
    bool any_case;
};

static struct search search_for(const char *word) {
    struct search search = {word, strpbrk(word, "^$*+?|[(.\\") ? pattern_new(word, NULL) : NULL,
                            true};
    for (const char *next = word; *next; next++)
        search.any_case &= !isupper((unsigned char)*next);
    return search;
}

static bool search_finds(const struct search *search, const char *text) {
    for (const char *start = text; *start; start++) {
        size_t i = 0;
        while (search->word[i] &&
               search->word[i] ==
                   (search->any_case ? (char)tolower((unsigned char)start[i]) : start[i]))
            i++;
        if (!search->word[i])
            return true;
    }
    return search->pattern && pattern_matches(search->pattern, text);
}

static bool finds_row(const struct sheet *sheet, const struct search *search, const struct row *row,
                      struct buffer *text) {
    const struct analysis *analysis = sheet->scene->analysis;
    const struct sort_keys *keys = &sheet->table.keys;
    const struct profile_thread *thread = &analysis->profile->threads.items[row->thread];
    if (sort_keys_have(keys, SORT_SYMBOL))
        return search_finds(search, row_symbol(analysis, row)->name);
    for (size_t i = 0; i < keys->count; i++) {
        text->count = 0;
        row_append_key(analysis, row, keys->items[i], text);
        if (search_finds(search, buffer_text(text)) ||
            (keys->items[i] == SORT_PID && search_finds(search, thread->process_name)) ||
            (keys->items[i] == SORT_TID && search_finds(search, thread->name)))
            return true;
    }
    return false;
}

static bool shows_row(const struct sheet *sheet, const struct row *row) {
    const struct outlook *outlook = sheet->outlook;
    const struct cost *cost = outlook->request.order == ORDER_BY_SELF ? &row->self : &row->total;
    return cost_percent(cost, &sheet->base) >= outlook->request.percent_limit &&
           cost->observations >= outlook->least_samples &&
           (cost->weight || !outlook->request.no_totals) &&
           (!sheet_has_modules(sheet) ||
            zooms_keep_symbol(&outlook->zooms, row_symbol(sheet->scene->analysis, row)));
}

static void list_rows(struct sheet *sheet, const struct search *search) {
    size_t limit = sheet->outlook->request.row_limit, count = 0;
    struct buffer text = {0};
    vec_each (row, &sheet->table.rows) {
        if (!shows_row(sheet, row) || (*search->word && !finds_row(sheet, search, row, &text)))
            continue;
        unfold_append(sheet, (struct sheet_line){SHEET_ROW, .row = row});
        if (++count == limit)
            break;
    }
    vec_free(&text);
}

/* A search starts the tree at the functions that it finds. */
static void list_tops(struct sheet *sheet, const struct search *search) {
    const struct name_table *names = &sheet->scene->analysis->names;
    const struct report_request *request = &sheet->outlook->request;
    const struct grove *grove = unfold_grove(sheet, NULL);
    bool *found = *search->word ? xcalloc(names->symbols.count, sizeof *found) : NULL;
    for (size_t i = 0; found && i < names->symbols.count; i++)
        found[i] = search_finds(search, names->symbols.items[i].name);
    const bool *wanted = found ? found : request->tree_symbols;
    branch_vec tops = {0};
    if (request->tree == TREE_CALLERS)
        branches_from_symbols(&grove->tree, wanted ? BRANCH_CALLERS : BRANCH_SELF_CALLERS, wanted,
                              &tops);
    else if (wanted)
        branches_from_symbols(&grove->tree, BRANCH_CALLEES, wanted, &tops);
    else
        branches_from_roots(&grove->tree, &tops);
    unfold_drop_small(sheet, &tops);
    vec_each (top, &tops)
        unfold_append(sheet, (struct sheet_line){SHEET_FORK, .branch = xmemdup(top, sizeof *top),
                                                 .grove = grove});
    vec_free(&tops);
    free(found);
}

void sheet_list(struct sheet *sheet) {
    struct search search = search_for(buffer_text(&sheet->outlook->search));
    unfold_remove(sheet, 0, sheet->lines.count);
    (sheet->outlook->from_top ? list_tops : list_rows)(sheet, &search);
    pattern_free(search.pattern);
}

void sheet_free(struct sheet *sheet) {
    unfold_remove(sheet, 0, sheet->lines.count);
    map_each (entry, &sheet->groves) {
        struct grove *grove = map_entry_pointer(entry);
        for (size_t kind = 0; kind < COUNT_OF(grove->starts); kind++)
            branches_free(&grove->starts[kind]);
        call_tree_free(&grove->tree);
        free(grove);
    }
    map_free(&sheet->groves);
    histogram_free(&sheet->table);
    vec_free(&sheet->cells);
    vec_free(&sheet->lines);
    *sheet = (struct sheet){0};
}

static bool is_same_task(const struct analysis *analysis, enum sort_key key, const struct row *row,
                         const struct cell *cell) {
    const struct profile_thread *threads = analysis->profile->threads.items;
    const struct thread_facts *a = &analysis->threads[row->thread],
                              *b = &analysis->threads[cell->thread];
    return key == SORT_COMM   ? text_equal(threads[row->thread].name, threads[cell->thread].name)
           : key == SORT_PID  ? a->process == b->process
           : key == SORT_TID  ? a->thread == b->thread
           : key == SORT_HOST ? a->host == b->host
           : key == SORT_CPU  ? row->cpu == cell->cpu
                              : row->state == cell->state;
}

static uint64_t offset_of(const struct analysis *analysis, const struct label *label) {
    return label->frame == NO_FRAME ? 0 : analysis->profile->frames.items[label->frame].offset;
}

static bool is_same_code(const struct analysis *analysis, enum sort_key key, const struct label *a,
                         const struct label *b) {
    if (key == SORT_SYMBOL)
        return a->symbol == b->symbol;
    if (key == SORT_SRCFILE || key == SORT_SRCLINE)
        return a->file == b->file && (key == SORT_SRCFILE || a->line == b->line);
    return symbol_home(analysis_symbol(analysis, a->symbol)) ==
               symbol_home(analysis_symbol(analysis, b->symbol)) &&
           (key == SORT_DSO || offset_of(analysis, a) == offset_of(analysis, b));
}

void sheet_cells_of(const struct sheet *sheet, const struct row *row, bool as_leaf,
                    cell_vec *cells) {
    const struct analysis *analysis = sheet->scene->analysis;
    const struct sort_keys *keys = &sheet->table.keys;
    vec_each (cell, &sheet->cells) {
        bool same = true;
        for (const enum sort_key *key = keys->items; same && key < keys->items + keys->count; key++)
            same = *key < SORT_DSO ? is_same_task(analysis, *key, row, cell)
                                   : !as_leaf || is_same_code(analysis, *key,
                                                              analysis_label(analysis, row->label),
                                                              leaf_of(analysis, cell));
        if (same)
            vec_push(cells, *cell);
    }
}

bool sheet_symbol_of(const struct sheet *sheet, const struct sheet_line *line, uint32_t *symbol) {
    const struct sort_keys *keys = &sheet->table.keys;
    if (line->branch) {
        *symbol = line->branch->symbol;
        return !line->count;
    }
    const struct label *label = analysis_label(sheet->scene->analysis, line->row->label);
    *symbol = label->symbol;
    return sort_keys_have(keys, SORT_SYMBOL) || sort_keys_have(keys, SORT_ADDRESS) ||
           (sort_keys_have(keys, SORT_SRCLINE) && label->line);
}

static uint64_t with_text(uint64_t hash, const char *text) {
    return hash_bytes((uint64_t[]){hash, hash_bytes(text, strlen(text))}, 2 * sizeof hash) | 1;
}

uint64_t identity_below(uint64_t above, const struct symbol *symbol) {
    return with_text(with_text(with_text(above, symbol->name), symbol->qualifier), symbol->module);
}

uint64_t sheet_identity(const struct sheet *sheet, struct sheet_line *line) {
    const struct analysis *analysis = sheet->scene->analysis;
    if (line->identity)
        return line->identity;
    if (line->branch)
        return line->identity = identity_below(0, analysis_symbol(analysis, line->branch->symbol));
    struct buffer text = {0};
    for (size_t i = 0; i < sheet->table.keys.count; i++) {
        enum sort_key key = sheet->table.keys.items[i];
        text.count = 0;
        row_append_key(analysis, line->row, key, &text);
        line->identity = key == SORT_SYMBOL
                             ? identity_below(line->identity + 1, row_symbol(analysis, line->row))
                             : with_text(line->identity, buffer_text(&text));
    }
    vec_free(&text);
    return line->identity;
}
