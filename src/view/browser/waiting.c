/* The screen of the longest waits. */
#include "view/browser/grid.h"
#include "view/browser/state.h"
#include "view/waits.h"

enum { MOST_PATHS = 200 };

/* Leaves the titles, and the rows from `first` to `end`. */
static void keep_rows(struct text_table *table, size_t first, size_t end) {
    size_t columns = table->columns.count;
    table->cells.count = (1 + end) * columns;
    vec_remove(&table->cells, columns, first * columns);
}

static void draw_waits(const struct browser *browser, const wait_path_vec *paths, const char *title,
                       struct scroll *scroll) {
    const struct sheet *sheet = &browser->sheet;
    struct frame frame = frame_begin(browser->screen, title, "");
    struct waits_layout layout = {sheet->scene->analysis, &sheet->base, sheet->scene->per_second,
                                  (size_t)frame.size.columns};
    struct text_table table = {0};
    int_vec widths = {0};
    waits_tabulate(&layout, paths, &table);
    grid_measure(&table, &widths);
    size_t end =
        scroll_fit(scroll, table.cells.count / table.columns.count - 1, grid_height(&frame));
    keep_rows(&table, scroll->top, end);
    grid_draw(&frame, &table, scroll->cursor - scroll->top, &widths);
    frame_status(&frame, INK_FAINT, "Esc goes back", end < scroll->count ? "↓ more" : "");
    vec_free(&widths);
}

static void run(const struct browser *browser, const wait_path_vec *paths, size_t count) {
    struct buffer title = {0};
    struct scroll scroll = {0};
    buffer_append_text(&title, "Waits by path");
    if (count > paths->count)
        buffer_printf(&title, ", the longest %zu of %zu", paths->count, count);
    zooms_describe(&browser->outlook->zooms, &title);
    for (int press = 0; !dialog_is_left(press); press = screen_wait(browser->screen, -1)) {
        scroll_move(&scroll, press);
        draw_waits(browser, paths, buffer_text(&title), &scroll);
    }
    vec_free(&title);
}

void show_waits(struct browser *browser) {
    const struct sheet *sheet = &browser->sheet;
    cell_vec cells = {0};
    wait_path_vec paths = {0};
    vec_each (cell, &sheet->cells)
        if (sheet_keeps_leaf(sheet, cell))
            vec_push(&cells, *cell);
    size_t count = wait_paths_rank(sheet->scene->analysis, &cells, MOST_PATHS, 0, &paths);
    if (!(sheet->selection->event->flags & EVENT_WALL))
        browser_say(browser, "only --wall records waits");
    else if (!count)
        browser_say(browser, "no waits are in view");
    else
        run(browser, &paths, count);
    wait_paths_free(&paths);
    vec_free(&cells);
}
