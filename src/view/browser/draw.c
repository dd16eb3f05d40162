#include "view/browser/grid.h"
#include "view/browser/state.h"
#include "view/browser/tabulate.h"
#include "view/number.h"

enum { MOST_CAVEATS = 2, ROWS_FOR_LONG_CAVEATS = 30 };

static struct frame draw_title(struct browser *browser) {
    const struct browser_options *options = browser->options;
    struct outlook *outlook = browser->outlook;
    struct buffer title = {0}, corner = {0};
    buffer_append_text(&title, options->title);
    zooms_describe(&outlook->zooms, &title);
    if (outlook->search.count)
        buffer_printf(&title, " > /%s", buffer_text(&outlook->search));
    if (options->state && *options->state)
        buffer_printf(&corner, "[%s] ", options->state);
    if (browser->scene && browser->scene->selections->count > 1)
        buffer_printf(&corner, "event %zu of %zu, ", browser->selection + 1,
                      browser->scene->selections->count);
    buffer_append_text(&corner, outlook->request.tree == TREE_CALLERS ? "callers" : "callees");
    struct frame frame = frame_begin(browser->screen, buffer_text(&title), buffer_text(&corner));
    vec_free(&title);
    vec_free(&corner);
    return frame;
}

static void draw_zoom(const struct sheet *sheet, struct frame *frame) {
    char *text =
        xasprintf("%s of the samples are in view; shares are of %s (F switches).",
                  format_percent(cost_percent(&sheet->kept, &sheet->selection->whole)).text,
                  sheet->outlook->relative ? "those" : "the whole event");
    frame_header(frame, INK_CYAN, text, 1);
    free(text);
}

static void draw_header(const struct sheet *sheet, struct frame *frame) {
    char *headline = scene_headline(sheet->scene, sheet->selection);
    frame_header(frame, INK_BOLD, headline, 2);
    free(headline);
    if (sheet->outlook->zooms.count ||
        sheet->outlook->relative != sheet->scene->analysis->settings->relative)
        draw_zoom(sheet, frame);
    string_vec caveats = {0};
    scene_caveats(sheet->scene, sheet->selection, &caveats);
    for (size_t i = 0; i < MIN_OF(caveats.count, MOST_CAVEATS); i++)
        frame_header(frame, INK_YELLOW, caveats.items[i],
                     frame->size.rows >= ROWS_FOR_LONG_CAVEATS || caveats.count == 1 ? 2 : 1);
    if (caveats.count > MOST_CAVEATS)
        frame_header(frame, INK_YELLOW, "There are more notes: i shows them all.", 1);
    string_vec_free(&caveats);
}

struct frame browser_draw_lines(void *context) {
    struct browser *browser = context;
    struct sheet *sheet = &browser->sheet;
    struct scroll *scroll = &browser->scroll;
    struct frame frame = draw_title(browser);
    if (browser->scene)
        draw_header(sheet, &frame);
    size_t end = scroll_fit(scroll, sheet->lines.count, grid_height(&frame));
    if (sheet->lines.count) {
        struct text_table table = {0};
        sheet_tabulate(sheet, scroll->top, end, (size_t)frame.size.columns, true, &table);
        grid_draw(&frame, &table, scroll->cursor - scroll->top, &browser->widths);
    } else {
        screen_put(browser->screen, &(struct place){frame.next_row, 1}, frame.size.columns,
                   INK_FAINT,
                   !browser->scene                 ? "Collecting samples…"
                   : sheet->selection->cells.count ? "Nothing matches."
                                                   : "No samples.");
    }
    return frame;
}

static const char *hints(const struct browser *browser, int columns) {
    if (columns < 80)
        return "? keys  q quit";
    return browser->scene && browser->sheet.selection->by_state[STATE_WAITING].weight
               ? "? keys  Enter unfold  W waits  / search  s sort  q quit"
               : "? keys  Enter unfold  a annotate  / search  s sort  q quit";
}

void browser_draw(struct browser *browser) {
    struct frame frame = browser_draw_lines(browser);
    size_t count = browser->sheet.lines.count;
    char *position =
        xasprintf("%s of %s", format_count(count ? (double)browser->scroll.cursor + 1 : 0).text,
                  format_count((double)count).text);
    bool has_message = *browser->message.message;
    frame_status(&frame, has_message ? INK_YELLOW : INK_FAINT,
                 has_message ? browser->message.message : hints(browser, frame.size.columns),
                 position);
    free(position);
}
