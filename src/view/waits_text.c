#include "analysis/waits.h"
#include "view/cells.h"
#include "view/escape.h"
#include "view/number.h"
#include "view/report.h"

enum { MOST_PATHS = 20 };
enum { LEAST_FRAMES = 8, MOST_FRAMES = 24, FIGURES_WIDTH = 48, DEFAULT_PATH_WIDTH = 100 };

static size_t shared_frames(const u32_vec *a, const u32_vec *b) {
    size_t count = 0;
    while (count < MIN_OF(a->count, b->count) && a->items[count] == b->items[count])
        count++;
    return count;
}

/* Enough to tell the path from the others, and a little more. */
static size_t frames_to_show(const wait_path_vec *paths, const struct wait_path *path) {
    size_t count = LEAST_FRAMES;
    vec_each (other, paths)
        if (other != path)
            count = MAX_OF(count, shared_frames(&path->symbols, &other->symbols) + 2);
    return MIN_OF(MIN_OF(count, MOST_FRAMES), path->symbols.count);
}

static void add_figures(struct text_table *text, const struct analysis *analysis,
                        const struct selection *selection, const struct wait_path *path) {
    add_share_cells(text, &path->cost, &selection->base, true);
    text_table_cell(text, INK_PLAIN, format_time((double)path->cost.weight).text);
    struct buffer threads = {0};
    buffer_append_text(&threads, analysis->profile->threads.items[path->thread].name);
    if (path->threads > 1)
        buffer_printf(&threads, " +%zu", path->threads - 1);
    text_table_cell(text, INK_PLAIN, buffer_text(&threads));
    vec_free(&threads);
}

/* Goes on in further rows where it is wider than `width`. */
static void add_path(struct text_table *text, const struct analysis *analysis,
                     const u32_vec *symbols, size_t count, size_t width) {
    struct buffer line = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = analysis_symbol(analysis, symbols->items[i])->name;
        if (i && text_width(buffer_text(&line)) + text_width(name) + strlen(" < ") > width) {
            text_table_cell(text, INK_PLAIN, buffer_text(&line));
            for (size_t column = 1; column < text->columns.count; column++)
                text_table_cell(text, INK_PLAIN, "");
            line.count = 0;
        }
        buffer_printf(&line, "%s%s", !i ? "" : line.count ? " ← " : "← ", name);
    }
    buffer_append_text(&line, count < symbols->count ? " ← …" : "");
    text_table_cell(text, INK_PLAIN, buffer_text(&line));
    vec_free(&line);
}

static bool has_threads_that_only_wait(const struct analysis *analysis,
                                       const struct selection *selection) {
    struct map threads = {0}, ran = {0};
    vec_each (cell, &selection->cells) {
        map_put(&threads, analysis->threads[cell->thread].thread, true);
        if (cell->state == STATE_RUNNING)
            map_put(&ran, analysis->threads[cell->thread].thread, true);
    }
    bool found = ran.count && ran.count < threads.count;
    map_free(&threads);
    map_free(&ran);
    return found;
}

void print_waits(const struct page *page, const struct analysis *analysis,
                 const struct selection *selection, const struct report_request *request) {
    size_t limit = request->row_limit           ? (request->row_limit + 1) / 2
                   : request->percent_limit < 0 ? MOST_PATHS
                                                : SIZE_MAX;
    double least = report_least_weight(request, selection, SMALLEST_SELF_PERCENT, &selection->kept);
    wait_path_vec paths = {0};
    size_t count = wait_paths_rank(analysis, &selection->cells, limit, least, &paths);
    size_t width = page->width > FIGURES_WIDTH ? page->width - FIGURES_WIDTH : DEFAULT_PATH_WIDTH;
    struct text_table text = {0};
    add_share_columns(&text, "waits");
    text_table_column(&text, "time", COLUMN_NUMBER);
    text_table_column(&text, "threads", COLUMN_TEXT);
    text_table_column(&text, "where, then its callers", COLUMN_TEXT);
    vec_each (path, &paths) {
        add_figures(&text, analysis, selection, path);
        add_path(&text, analysis, &path->symbols, frames_to_show(&paths, path), width);
    }
    text_table_print(&text, page);
    if (count > paths.count && !request->row_limit && !request->no_header)
        page_print(page, INK_FAINT, "  Paths with shorter waits: %s. --percent-limit 0 shows them.",
                   format_count((double)(count - paths.count)).text);
    if (!analysis->settings->no_idle && !request->no_header &&
        has_threads_that_only_wait(analysis, selection))
        page_print(page, INK_FAINT, "  --no-idle leaves out the threads that never ran.");
    wait_paths_free(&paths);
}
