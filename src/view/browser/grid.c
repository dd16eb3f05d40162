#include "view/browser/grid.h"

#include "view/escape.h"

enum { GAP = 2, NARROWEST_TEXT = 6, NARROWEST_NAME = 16, WIDEST_TEXT = 4096 };

static bool has_titles(const struct frame *frame) {
    return frame->end_row - frame->next_row > 2;
}

int grid_height(const struct frame *frame) {
    return frame->end_row - frame->next_row - has_titles(frame);
}

static int gap_before(const struct text_table *table, size_t column) {
    return !column || table->columns.items[column].kind == COLUMN_MARGIN ? 1 : GAP;
}

static int width_of(const struct text_cell *cell) {
    return (int)MIN_OF(text_width(cell->lead) + text_width(cell->text), WIDEST_TEXT);
}

static bool runs_on(const struct text_table *table, const struct text_cell *row, size_t column) {
    return table->columns.items[column].kind == COLUMN_TEXT && column + 1 < table->columns.count &&
           !*row[column + 1].text;
}

void grid_measure(const struct text_table *table, int_vec *widths) {
    size_t columns = table->columns.count;
    if (widths->count != columns)
        widths->count = 0;
    vec_resize(widths, columns);
    for (size_t start = 0; start < table->cells.count; start += columns)
        for (size_t i = 0; i < columns; i++)
            if (!runs_on(table, &table->cells.items[start], i))
                widths->items[i] =
                    MAX_OF(widths->items[i], width_of(&table->cells.items[start + i]));
}

/* The widest text keeps twice the room of the others. */
static void shrink(struct text_table *table, const int_vec *widths, int room) {
    struct text_column *columns = table->columns.items, *widest = NULL;
    for (size_t i = 0; i < table->columns.count; i++) {
        columns[i].width = (size_t)widths->items[i];
        room -= widths->items[i] ? gap_before(table, i) + widths->items[i] : 0;
        if (columns[i].kind == COLUMN_TEXT && (!widest || columns[i].width > widest->width))
            widest = &columns[i];
    }
    for (; room < 0 && widest; room++) {
        struct text_column *victim = widest->width > NARROWEST_NAME ? widest : NULL;
        size_t most = victim ? widest->width / 3 : 0;
        vec_each (column, &table->columns) {
            if (column->kind == COLUMN_TEXT && column != widest && column->width > most &&
                column->width > NARROWEST_TEXT) {
                victim = column;
                most = column->width;
            }
        }
        if (!victim)
            break;
        victim->width--;
    }
}

static void draw_row(const struct frame *frame, const struct text_table *table,
                     const struct text_cell *cells, struct place place) {
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct text_column *column = &table->columns.items[i];
        if (!column->width)
            continue;
        int end = (place.column += gap_before(table, i)) + (int)column->width, limit = end;
        size_t last = i;
        while (runs_on(table, cells, last)) {
            last++;
            limit += GAP + (int)table->columns.items[last].width;
        }
        if (last + 1 == table->columns.count || limit > frame->size.columns)
            limit = frame->size.columns;
        if (column->kind == COLUMN_NUMBER)
            place.column = end - width_of(&cells[i]);
        screen_put(frame->screen, &place, limit - place.column, INK_FAINT, cells[i].lead);
        put_fitted(frame->screen, &place, limit - place.column, cells[i].ink, cells[i].text);
        place.column = end;
    }
}

void grid_draw(struct frame *frame, struct text_table *table, size_t cursor, int_vec *widths) {
    size_t columns = table->columns.count;
    grid_measure(table, widths);
    shrink(table, widths, frame->size.columns);
    for (size_t row = !has_titles(frame); row * columns < table->cells.count; row++) {
        struct place place = {frame->next_row++, 0, row == cursor + 1};
        if (place.reversed)
            screen_bar(frame->screen, place.row);
        draw_row(frame, table, &table->cells.items[row * columns], place);
    }
    text_table_free(table);
}
