/* Trees are indented only where they fork, so that deep stacks stay on the page. */
#include "view/cells.h"
#include "view/number.h"
#include "view/report.h"

enum { SHORTEST_ELISION = 8, MOST_ELIDED_NAMES = 3, MOST_GUIDES = 16 };

struct fork {
    uint32_t depth;
    bool has_more;
};

struct tree_layout {
    struct text_table text;
    const struct analysis *analysis;
    const struct selection *selection;
    bool has_self;
    VEC(struct fork) forks; /* on the way to the current line */
    uint32_t chain;         /* counts runs of lines without a fork */
    uint32_t *last_chain;   /* for each symbol */
};

static bool continues_chain(const struct outline_line *line) {
    return line->depth && line->first && line->last;
}

static void add_guides(struct tree_layout *layout, bool forks_here) {
    struct buffer guides = {0};
    size_t count = layout->forks.count, first = count ? (count - 1) / MOST_GUIDES * MOST_GUIDES : 0;
    if (first)
        buffer_printf(&guides, "[+%zu] ", first);
    for (size_t i = first; i < count; i++) {
        bool has_more = layout->forks.items[i].has_more;
        if (forks_here && i + 1 == count)
            buffer_append_text(&guides, has_more ? "├─ " : "└─ ");
        else
            buffer_append_text(&guides, has_more ? "│  " : "   ");
    }
    text_table_lead(&layout->text, buffer_text(&guides));
    vec_free(&guides);
}

/* A cell without a cost is left empty. */
static void add_figures(struct tree_layout *layout, const struct cost *total,
                        const struct cost *self) {
    struct text_table *text = &layout->text;
    const struct selection *selection = layout->selection;
    if (total) {
        add_share_cells(text, total, &selection->base, true);
        text_table_cell(text, INK_PLAIN,
                        format_amount((double)total->weight, selection->event->unit).text);
    }
    for (int i = 0; !total && i < 3; i++)
        text_table_cell(text, INK_PLAIN, "");
    if (layout->has_self && self && self->weight)
        add_share_cells(text, self, &selection->base, false);
    for (int i = 0; layout->has_self && !(self && self->weight) && i < 2; i++)
        text_table_cell(text, INK_PLAIN, "");
}

static void add_remark(struct tree_layout *layout, const struct cost *self, const char *remark) {
    add_figures(layout, NULL, self);
    text_table_cell(&layout->text, INK_FAINT, remark);
    add_guides(layout, false);
    text_table_cell(&layout->text, INK_PLAIN, "");
}

static void follow_forks(struct tree_layout *layout, const struct outline_line *line) {
    while (layout->forks.count && vec_last(&layout->forks).depth >= line->depth)
        layout->forks.count--;
    if (line->depth && !continues_chain(line))
        vec_push(&layout->forks, (struct fork){line->depth, !line->last});
    layout->chain += !continues_chain(line);
    layout->last_chain[line->symbol] = layout->chain;
}

static void add_line(struct tree_layout *layout, const struct outline_line *line) {
    const struct symbol *symbol = analysis_symbol(layout->analysis, line->symbol);
    follow_forks(layout, line);
    for (size_t i = 0; !line->depth && !line->first && i < layout->text.columns.count; i++)
        text_table_cell(&layout->text, INK_PLAIN, "");
    add_figures(layout, &line->total, &line->self);
    struct buffer name = {0};
    append_symbol(&name, symbol, line->inlined);
    buffer_append_text(&name, line->recursive ? " [recursive]" : "");
    enum ink ink = symbol_ink(symbol);
    text_table_cell(&layout->text, !line->depth && ink == INK_PLAIN ? INK_BOLD : ink,
                    buffer_text(&name));
    add_guides(layout, line->depth && !continues_chain(line));
    text_table_cell(&layout->text, INK_FAINT, symbol->module);
    vec_free(&name);
    if (line->cut)
        add_remark(layout, NULL, "…");
}

/* How many lines from `first` on only repeat functions that their chain has shown. */
static size_t count_repeats(const struct tree_layout *layout, const outline *lines, size_t first) {
    size_t end = first;
    while (end < lines->count && continues_chain(&lines->items[end]) &&
           layout->last_chain[lines->items[end].symbol] == layout->chain)
        end++;
    return end - first;
}

static void add_elision(struct tree_layout *layout, const struct outline_line *lines,
                        size_t count) {
    struct buffer remark = {0};
    struct map named = {0};
    struct cost self = {0};
    buffer_printf(&remark, "… %s frames of recursion through", format_count((double)count).text);
    for (size_t i = 0; i < count; i++) {
        cost_add(&self, &lines[i].self);
        if (named.count > MOST_ELIDED_NAMES || map_get(&named, lines[i].symbol))
            continue;
        buffer_printf(&remark, "%s %s", named.count ? "," : "",
                      named.count < MOST_ELIDED_NAMES
                          ? analysis_symbol(layout->analysis, lines[i].symbol)->name
                          : "and others");
        map_put(&named, lines[i].symbol, true);
    }
    add_remark(layout, &self, buffer_text(&remark));
    map_free(&named);
    vec_free(&remark);
}

static void add_columns(struct tree_layout *layout, const struct report_request *request) {
    bool of_self =
        request->tree == TREE_CALLERS && !request->tree_symbols && request->order == ORDER_BY_SELF;
    add_share_columns(&layout->text, of_self ? "self" : "total");
    text_table_column(&layout->text, amount_title(layout->selection->event->unit), COLUMN_NUMBER);
    if (layout->has_self)
        add_share_columns(&layout->text, "self");
    text_table_column(&layout->text,
                      request->tree == TREE_CALLERS ? "function, then its callers"
                                                    : "function, then what it calls",
                      COLUMN_TEXT);
    text_table_column(&layout->text, "module", COLUMN_TEXT);
}

void print_tree(const struct page *page, const struct analysis *analysis,
                const struct selection *selection, const struct report_request *request) {
    outline lines = report_outline(analysis, selection, request);
    if (!lines.count) {
        page_print(page, INK_PLAIN, "No kept stack reaches the limit%s.",
                   request->tree_symbols ? " through that function" : "");
        return;
    }
    struct tree_layout layout = {
        .analysis = analysis,
        .selection = selection,
        .has_self = request->tree == TREE_CALLEES,
        .last_chain = xcalloc(analysis->names.symbols.count, sizeof *layout.last_chain),
    };
    add_columns(&layout, request);
    for (size_t i = 0; i < lines.count; i++) {
        size_t repeats = count_repeats(&layout, &lines, i);
        if (repeats > SHORTEST_ELISION) {
            add_elision(&layout, &lines.items[i], repeats - 1);
            i += repeats - 1;
        }
        add_line(&layout, &lines.items[i]);
    }
    text_table_print(&layout.text, page);
    free(layout.last_chain);
    vec_free(&layout.forks);
    vec_free(&lines);
}
