#include "view/waits.h"

#include "view/cells.h"
#include "view/escape.h"
#include "view/number.h"
#include "view/report.h"

enum { MOST_PATHS = 20 };
enum { LEAST_FRAMES = 8, MOST_FRAMES = 24, FIGURES_WIDTH = 48, DEFAULT_PATH_WIDTH = 100 };

/* The frames that paths begin with. */
struct beginnings {
    struct map ids; /* by the id of all but the last frame, and that frame's symbol */
    u32_vec paths;  /* for each id, how many begin so */
};

static uint32_t beginning_after(struct beginnings *beginnings, uint32_t id, uint32_t symbol) {
    id =
        (uint32_t)map_get_or_put(&beginnings->ids, map_pair(id, symbol), beginnings->ids.count + 1);
    vec_resize(&beginnings->paths, beginnings->ids.count + 1);
    return id;
}

static void count_beginnings(struct beginnings *beginnings, const u32_vec *symbols) {
    uint32_t id = 0;
    for (size_t i = 0; i < MIN_OF(symbols->count, MOST_FRAMES); i++) {
        id = beginning_after(beginnings, id, symbols->items[i]);
        beginnings->paths.items[id]++;
    }
}

/* Enough to tell the path from the others, and a little more. */
static size_t frames_to_show(struct beginnings *beginnings, const u32_vec *symbols) {
    size_t most = MIN_OF(symbols->count, MOST_FRAMES), shared = 0;
    for (uint32_t id = 0; shared < most; shared++) {
        id = beginning_after(beginnings, id, symbols->items[shared]);
        if (beginnings->paths.items[id] == 1)
            break;
    }
    return MIN_OF(MAX_OF(shared + 2, LEAST_FRAMES), most);
}

static void add_figures(struct text_table *text, const struct waits_layout *layout,
                        const struct wait_path *path) {
    const struct analysis *analysis = layout->analysis;
    double time = (double)path->cost.weight * (layout->per_second ? layout->per_second : 1);
    add_share_cells(text, &path->cost, layout->base, true);
    text_table_cell(text, INK_PLAIN, format_time(time).text);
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
        if (i && text_width(buffer_text(&line)) + text_width(name) + text_width(" ← ") > width) {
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

void waits_tabulate(const struct waits_layout *layout, const wait_path_vec *paths,
                    struct text_table *table) {
    size_t width =
        layout->width > FIGURES_WIDTH ? layout->width - FIGURES_WIDTH : DEFAULT_PATH_WIDTH;
    struct beginnings beginnings = {0};
    vec_each (path, paths)
        count_beginnings(&beginnings, &path->symbols);
    add_share_columns(table, "waits");
    text_table_column(table, layout->per_second ? "time/s" : "time", COLUMN_NUMBER);
    text_table_column(table, "threads", COLUMN_TEXT);
    text_table_column(table, "where, then its callers", COLUMN_TEXT);
    vec_each (path, paths) {
        add_figures(table, layout, path);
        add_path(table, layout->analysis, &path->symbols,
                 frames_to_show(&beginnings, &path->symbols), width);
    }
    map_free(&beginnings.ids);
    vec_free(&beginnings.paths);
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
    struct text_table text = {0};
    waits_tabulate(&(struct waits_layout){analysis, &selection->base, .width = page->width}, &paths,
                   &text);
    text_table_print(&text, page);
    if (count > paths.count && !request->row_limit && !request->no_header)
        page_print(page, INK_FAINT, "  Paths with shorter waits: %s. --percent-limit 0 shows them.",
                   format_count((double)(count - paths.count)).text);
    if (!analysis->settings->no_idle && !request->no_header &&
        has_threads_that_only_wait(analysis, selection))
        page_print(page, INK_FAINT, "  --no-idle leaves out the threads that never ran.");
    wait_paths_free(&paths);
}
