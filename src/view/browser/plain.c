#include "view/browser/plain.h"

#include "os/terminal.h"
#include "view/browser/dialog.h"
#include "view/browser/tabulate.h"
#include "view/browser/unfold.h"

enum { USUAL_ROWS = 20, LEAST_ROWS = 3, TAB_WIDTH = 8 };

#define HOME_AND_CLEAR "\033[H\033[J"

/* Returns at least as many rows as it takes. */
static size_t print_paragraph(const struct page *page, enum ink ink, const char *text) {
    size_t width = (size_t)drawn_width(text);
    page_print(page, ink, "%s", text);
    return page->width && width > page->width ? width / page->width + 2 : 1;
}

static size_t print_header(const struct page *page, const struct scene *scene,
                           const struct selection *selection) {
    char *headline = scene_headline(scene, selection);
    size_t rows = print_paragraph(page, INK_BOLD, headline);
    free(headline);
    string_vec caveats = {0};
    scene_caveats(scene, selection, &caveats);
    vec_each (caveat, &caveats)
        rows += print_paragraph(page, INK_YELLOW, *caveat);
    string_vec_free(&caveats);
    return rows;
}

/* `height` is 0 where there is no limit. */
static void print_event(const struct page *page, const struct scene *scene,
                        const struct selection *selection, struct browser_options *options,
                        size_t height) {
    enum { TITLES_AND_GAP = 2 };
    size_t used = print_header(page, scene, selection) + TITLES_AND_GAP;
    size_t room = !height ? SIZE_MAX : height > used + LEAST_ROWS ? height - used : LEAST_ROWS;
    struct outlook outlook = options->outlook;
    if (!outlook.request.row_limit)
        outlook.request.row_limit = height ? room : USUAL_ROWS;
    struct sheet sheet;
    sheet_build(&sheet, scene, selection, &outlook);
    if (options->unfolds)
        unfold_hottest(&sheet);
    if (sheet.lines.count) {
        struct text_table table = {0};
        sheet_tabulate(&sheet, 0, MIN_OF(sheet.lines.count, room), page->width, false, &table);
        text_table_print(&table, page);
    }
    sheet_free(&sheet);
    map_free(&outlook.unfolded);
    vec_free(&outlook.search);
}

void print_live_text(const struct scene *scene, struct browser_options *options, bool in_place) {
    struct page page = page_for(stdout);
    struct buffer title = {0};
    size_t events = 0, height = in_place ? terminal_size(stdout).rows : 0;
    vec_each (selection, scene->selections)
        events += selection->whole.observations > 0;
    buffer_append_text(&title, options->title);
    zooms_describe(&options->outlook.zooms, &title);
    fputs(in_place ? HOME_AND_CLEAR : "", stdout);
    size_t used = print_paragraph(&page, INK_PLAIN, buffer_text(&title)) + 1;
    if (height)
        height = MAX_OF((height > used ? height - used : 0) / MAX_OF(events, 1), 1);
    vec_each (selection, scene->selections) {
        if (selection->whole.observations || (!events && selection == scene->selections->items)) {
            print_event(&page, scene, selection, options, height);
            fputc('\n', stdout);
        }
    }
    vec_free(&title);
}

/* The index of the last byte of the control sequence that begins at `index`. */
static size_t end_of_sequence(const struct buffer *output, size_t index) {
    for (index += 2;
         index < output->count && output->items[index] >= ' ' && output->items[index] < '@';)
        index++;
    return index;
}

void append_terminal_output(struct buffer *out, const struct buffer *output) {
    size_t line_start = out->count;
    for (size_t i = 0; i < output->count; i++) {
        uint8_t byte = output->items[i], next = i + 1 < output->count ? output->items[i + 1] : '\n';
        if (byte == '\033' && next == '[')
            i = end_of_sequence(output, i);
        else if (byte == '\r' && next != '\n')
            out->count = line_start;
        else if (byte == '\t')
            buffer_printf(out, "%*s", (int)(TAB_WIDTH - (out->count - line_start) % TAB_WIDTH), "");
        else if (byte && byte != '\r')
            vec_push(out, byte);
        if (byte == '\n')
            line_start = out->count;
    }
}
