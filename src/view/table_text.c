#include "view/cells.h"
#include "view/header.h"
#include "view/number.h"
#include "view/report.h"

struct table_layout {
    struct text_table text;
    const struct histogram *table;
    const struct selection *selection;
    const struct report_request *request;
    bool has_both_shares, has_amount;
};

static void add_columns(struct table_layout *layout) {
    struct text_table *text = &layout->text;
    bool by_self = layout->request->order == ORDER_BY_SELF;
    add_share_columns(text, !sort_keys_have_frame(&layout->table->keys) ? "share"
                            : by_self                                   ? "self"
                                                                        : "total");
    if (layout->has_amount)
        text_table_column(text, amount_title(layout->selection->event->unit), COLUMN_NUMBER);
    if (layout->request->show_samples || !layout->has_amount)
        text_table_column(text, "samples", COLUMN_NUMBER);
    if (layout->has_both_shares)
        add_share_columns(text, by_self ? "total" : "self");
    text_table_column(text, "sys", COLUMN_NUMBER);
    for (size_t i = 0; i < layout->table->keys.count; i++)
        text_table_column(text, key_title(layout->table->keys.items[i]), COLUMN_TEXT);
}

static void add_row(struct table_layout *layout, const struct row *row) {
    struct text_table *text = &layout->text;
    const struct selection *selection = layout->selection;
    bool by_self = layout->request->order == ORDER_BY_SELF;
    const struct cost *first = by_self ? &row->self : &row->total;
    enum ink ink = first->weight ? INK_PLAIN : INK_FAINT;
    add_share_cells(text, first, &selection->base, true);
    if (layout->has_amount)
        text_table_cell(text, ink,
                        format_amount((double)first->weight, selection->event->unit).text);
    if (layout->request->show_samples || !layout->has_amount)
        text_table_cell(text, ink, format_count(cost_samples(first, selection->event)).text);
    if (layout->has_both_shares)
        add_share_cells(text, by_self ? &row->total : &row->self, &selection->base, false);
    add_system_cell(text, &row->total, selection->event);
    for (size_t i = 0; i < layout->table->keys.count; i++)
        add_key_cell(text, layout->table->analysis, row, layout->table->keys.items[i]);
}

static bool is_small(const struct table_layout *layout, const struct row *row) {
    const struct cost *kept = &layout->selection->kept;
    return layout->request->percent_limit < 0 &&
           cost_percent(&row->self, kept) < SMALLEST_SELF_PERCENT &&
           (!layout->has_both_shares || cost_percent(&row->total, kept) < SMALLEST_TOTAL_PERCENT);
}

void print_table(const struct page *page, const struct histogram *table,
                 const struct selection *selection, const struct report_request *request) {
    struct table_layout layout = {
        .table = table,
        .selection = selection,
        .request = request,
        .has_both_shares = !request->no_totals && sort_keys_have_frame(&table->keys),
        .has_amount = weight_differs_from_samples(selection),
    };
    add_columns(&layout);
    struct cost small = {0};
    size_t shown = 0, small_rows = 0;
    vec_each (row, &table->rows) {
        if (!row->self.observations && !row->self.weight &&
            (request->no_totals || request->row_limit))
            continue;
        if (is_small(&layout, row)) {
            cost_add(&small, &row->self);
            small_rows++;
        } else if (!request->row_limit || shown++ < request->row_limit) {
            add_row(&layout, row);
        }
    }
    text_table_print(&layout.text, page);
    if (small_rows && !request->row_limit && !request->no_header)
        page_print(page, INK_FAINT,
                   "  Smaller rows: %s, with %s as their own. --percent-limit 0 shows them.",
                   format_count((double)small_rows).text,
                   format_percent(cost_percent(&small, &selection->base)).text);
}
