#include "view/browser/tabulate.h"

#include "base/units.h"
#include "view/browser/unfold.h"
#include "view/cells.h"
#include "view/header.h"
#include "view/number.h"

enum figure {
    FIGURE_FIRST_SHARE,
    FIGURE_AMOUNT,
    FIGURE_SAMPLES,
    FIGURE_SECOND_SHARE,
    FIGURE_SYSTEM
};

enum { NAME_ROOM = 44, OTHER_TEXT_ROOM = 22, MOST_GUIDES = 16, GUIDE_WIDTH = 3 };

struct tabulation {
    const struct sheet *sheet;
    struct text_table *table;
    struct sort_keys keys;
    bool self_first, signs;
    bool shows[FIGURE_SYSTEM + 1];
    size_t most_guides;
};

static void choose_figures(struct tabulation *layout, size_t width) {
    static const struct {
        enum figure figure;
        size_t width;
    } by_worth[] = {{FIGURE_FIRST_SHARE, 12},
                    {FIGURE_SAMPLES, 9},
                    {FIGURE_SECOND_SHARE, 13},
                    {FIGURE_SYSTEM, 6},
                    {FIGURE_AMOUNT, 9}};
    const struct sheet *sheet = layout->sheet;
    const struct report_request *request = &sheet->outlook->request;
    bool has_amount = sheet->scene->seconds || weight_differs_from_samples(sheet->selection);
    bool wanted[] = {
        [FIGURE_FIRST_SHARE] = true,
        [FIGURE_AMOUNT] = has_amount,
        [FIGURE_SAMPLES] = request->show_samples || !has_amount,
        [FIGURE_SECOND_SHARE] = !request->no_totals && sort_keys_have_frame(&layout->keys),
        [FIGURE_SYSTEM] = true,
    };
    size_t needed = sort_keys_have(&layout->keys, SORT_SYMBOL) ? NAME_ROOM : OTHER_TEXT_ROOM;
    size_t used = 0;
    for (size_t i = 0; i < COUNT_OF(by_worth); i++) {
        bool fits = !i || !width || used + by_worth[i].width + needed <= width;
        layout->shows[by_worth[i].figure] = fits && wanted[by_worth[i].figure];
        used += layout->shows[by_worth[i].figure] ? by_worth[i].width : 0;
    }
    size_t guides = width > used ? (width - used) / 4 / GUIDE_WIDTH : 0;
    layout->most_guides = width ? MAX_OF(MIN_OF(guides, MOST_GUIDES), 2) : MOST_GUIDES;
}

static const char *rate_title(const struct profile_event *event) {
    if (event->unit == UNIT_NANOSECONDS)
        return event->flags & EVENT_WALL ? "threads" : "CPUs";
    return event->unit == UNIT_BYTES ? "bytes/s" : "count/s";
}

static void add_columns(struct tabulation *layout) {
    const struct profile_event *event = layout->sheet->selection->event;
    struct text_table *table = layout->table;
    add_share_columns(table, !sort_keys_have_frame(&layout->keys) ? "share"
                             : layout->self_first                 ? "self"
                                                                  : "total");
    if (layout->shows[FIGURE_AMOUNT])
        text_table_column(
            table, layout->sheet->scene->seconds ? rate_title(event) : amount_title(event->unit),
            COLUMN_NUMBER);
    if (layout->shows[FIGURE_SAMPLES])
        text_table_column(table, "samples", COLUMN_NUMBER);
    if (layout->shows[FIGURE_SECOND_SHARE])
        add_share_columns(table, layout->self_first ? "total" : "self");
    if (layout->shows[FIGURE_SYSTEM])
        text_table_column(table, "sys", COLUMN_NUMBER);
    for (size_t i = 0; i < layout->keys.count; i++) {
        text_table_column(table, key_title(layout->keys.items[i]), COLUMN_TEXT);
        if (!i && layout->signs)
            text_table_lead(table, "  ");
    }
}

static void add_blanks(struct text_table *table, size_t count) {
    while (count--)
        text_table_cell(table, INK_PLAIN, "");
}

static struct number_text amount_text(const struct sheet *sheet, const struct cost *cost) {
    enum event_unit unit = sheet->selection->event->unit;
    double amount = (double)cost->weight * (sheet->scene->seconds ? sheet->scene->per_second : 1);
    if (!sheet->scene->seconds || unit != UNIT_NANOSECONDS)
        return format_amount(amount, unit);
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.3f", amount / SECOND);
    return number;
}

/* A line that has no self or no total leaves that share empty. */
static void add_figures(struct tabulation *layout, const struct cost *self,
                        const struct cost *total) {
    const struct sheet *sheet = layout->sheet;
    struct text_table *table = layout->table;
    const struct cost *first = layout->self_first ? self : total;
    const struct cost *second = layout->self_first ? total : self;
    enum ink ink = first && first->weight ? INK_PLAIN : INK_FAINT;
    if (first)
        add_share_cells(table, first, &sheet->base, true);
    else
        add_blanks(table, 2);
    if (layout->shows[FIGURE_AMOUNT])
        text_table_cell(table, ink, first ? amount_text(sheet, first).text : "");
    if (layout->shows[FIGURE_SAMPLES])
        text_table_cell(table, ink,
                        first ? format_count(cost_samples(first, sheet->selection->event)).text
                              : "");
    if (layout->shows[FIGURE_SECOND_SHARE] && second)
        add_share_cells(table, second, &sheet->base, false);
    else if (layout->shows[FIGURE_SECOND_SHARE])
        add_blanks(table, 2);
    if (layout->shows[FIGURE_SYSTEM] && (total || self))
        add_system_cell(table, total ? total : self, sheet->selection->event);
    else if (layout->shows[FIGURE_SYSTEM])
        add_blanks(table, 1);
}

static const char *sign_of(const struct sheet_line *line) {
    if (line->branch && line->kind >= SHEET_CHAIN)
        return line->branch->kind == BRANCH_CALLEES ? "→ " : "← ";
    return !can_unfold(line) ? "· " : line->unfolded ? "▾ " : "▸ ";
}

/* Guides that would crowd out the names start again at the left, with the count of those left out.
 */
static void add_lead(struct tabulation *layout, const struct sheet_line *line) {
    struct buffer lead = {0};
    size_t hidden = line->depth ? (line->depth - 1) / layout->most_guides * layout->most_guides : 0;
    buffer_append_text(&lead, line->depth ? "  " : "");
    if (hidden)
        buffer_printf(&lead, "[+%zu] ", hidden);
    for (size_t up = line->depth - hidden; up-- > 1;)
        buffer_append_text(&lead, line->guides >> up & 1 ? "│  " : "   ");
    if (line->depth && line->kind < SHEET_CHAIN)
        buffer_append_text(&lead, line->guides & 1 ? "├" : "└");
    if (line->depth || layout->signs)
        buffer_append_text(&lead, sign_of(line));
    text_table_lead(layout->table, buffer_text(&lead));
    vec_free(&lead);
}

static void add_row(struct tabulation *layout, const struct sheet_line *line) {
    add_figures(layout, &line->row->self, &line->row->total);
    for (size_t i = 0; i < layout->keys.count; i++) {
        add_key_cell(layout->table, layout->sheet->scene->analysis, line->row,
                     layout->keys.items[i]);
        if (!i)
            add_lead(layout, line);
    }
}

static void add_branch_figures(struct tabulation *layout, const struct sheet_line *line) {
    const struct branch *branch = line->branch;
    const struct cost *total = line->kind == SHEET_REPEATS ? NULL : &branch->total;
    if (!layout->shows[FIGURE_SECOND_SHARE])
        add_figures(layout, total, total);
    else if (branch->kind == BRANCH_SELF_CALLERS)
        add_figures(layout, total, NULL);
    else
        add_figures(layout, branch->self.weight ? &branch->self : NULL, total);
}

static void add_branch(struct tabulation *layout, const struct sheet_line *line) {
    const struct branch *branch = line->branch;
    const struct symbol *symbol = analysis_symbol(layout->sheet->scene->analysis, branch->symbol);
    bool elided = line->count;
    struct buffer name = {0};
    if (elided)
        buffer_printf(&name, "… %s %s", format_count(line->count).text,
                      line->kind == SHEET_REST ? "smaller ones" : "frames of recursion");
    else
        append_symbol(&name, symbol, branch->inlined);
    buffer_append_text(&name, branch->recursive && !elided ? " [recursive]" : "");
    add_branch_figures(layout, line);
    text_table_cell(layout->table, elided ? INK_FAINT : symbol_ink(symbol), buffer_text(&name));
    add_lead(layout, line);
    for (size_t i = 1; i < layout->keys.count; i++) {
        bool has_module =
            !elided && i + 1 == layout->keys.count && layout->keys.items[i] == SORT_DSO;
        text_table_cell(layout->table, INK_FAINT, has_module ? symbol->module : "");
    }
    vec_free(&name);
}

void sheet_tabulate(const struct sheet *sheet, size_t first, size_t end, size_t width, bool signs,
                    struct text_table *table) {
    const struct outlook *outlook = sheet->outlook;
    const struct branch *top = sheet->lines.count ? sheet->lines.items[0].branch : NULL;
    struct tabulation layout = {
        .sheet = sheet,
        .table = table,
        .keys = outlook->from_top ? DEFAULT_SORT_KEYS : outlook->request.keys,
        .self_first =
            top ? top->kind == BRANCH_SELF_CALLERS : outlook->request.order == ORDER_BY_SELF,
        .signs = signs,
    };
    choose_figures(&layout, width);
    add_columns(&layout);
    for (size_t i = first; i < end; i++)
        (sheet->lines.items[i].branch ? add_branch : add_row)(&layout, &sheet->lines.items[i]);
}
