#include "view/browser/state.h"
#include "view/browser/unfold.h"

struct browser *browser_new(struct screen *screen, struct browser_options *options) {
    struct browser *browser = xcalloc(1, sizeof *browser);
    *browser = (struct browser){screen, options, &options->outlook};
    return browser;
}

void browser_free(struct browser *browser) {
    sheet_free(&browser->sheet);
    vec_free(&browser->widths);
    free(browser);
}

struct sheet_line *browser_line(struct browser *browser) {
    const sheet_line_vec *lines = &browser->sheet.lines;
    return lines->count ? &lines->items[MIN_OF(browser->scroll.cursor, lines->count - 1)] : NULL;
}

/* A cursor on the first line stays there, unless that line is being looked into. */
static void remember_cursor(struct browser *browser) {
    struct sheet_line *line = browser_line(browser);
    bool follows = line && (browser->scroll.cursor || line->unfolded);
    browser->followed = follows ? sheet_identity(&browser->sheet, line) : 0;
}

static bool find_cursor(struct browser *browser) {
    struct scroll *scroll = &browser->scroll;
    for (size_t i = 0; browser->followed && i < browser->sheet.lines.count; i++) {
        if (sheet_identity(&browser->sheet, &browser->sheet.lines.items[i]) == browser->followed) {
            if (scroll->top) /* further down, the line keeps its place on the screen */
                scroll->top = i - MIN_OF(i, scroll->cursor - scroll->top);
            scroll->cursor = i;
            return true;
        }
    }
    return false;
}

void browser_hide(struct browser *browser) {
    remember_cursor(browser);
    sheet_free(&browser->sheet);
    browser->scene = NULL;
}

static bool build(struct browser *browser, const struct scene *scene) {
    const selection_vec *selections = scene->selections;
    if (!browser->chose_event || browser->selection >= selections->count)
        browser->selection = (size_t)(selections_main(selections) - selections->items);
    browser->scene = scene;
    sheet_build(&browser->sheet, scene, &selections->items[browser->selection], browser->outlook);
    if (browser->options->unfolds && browser->sheet.lines.count) {
        unfold_hottest(&browser->sheet);
        browser->options->unfolds = false;
    }
    return find_cursor(browser);
}

void browser_show(struct browser *browser, const struct scene *scene) {
    build(browser, scene);
}

static void start_afresh(struct browser *browser, bool found_cursor) {
    browser->widths.count = 0;
    if (!found_cursor)
        browser->scroll.cursor = browser->scroll.top = 0;
}

void browser_rebuild(struct browser *browser) {
    const struct scene *scene = browser->scene;
    browser_hide(browser);
    start_afresh(browser, build(browser, scene));
}

void browser_relist(struct browser *browser) {
    remember_cursor(browser);
    sheet_list(&browser->sheet);
    start_afresh(browser, find_cursor(browser));
}

void browser_leave(struct browser *browser, enum browser_event event) {
    browser->leaving = true;
    browser->event = event;
}

enum browser_event browser_run(struct browser *browser, int fd) {
    for (browser->leaving = false; !browser->leaving;) {
        browser_draw(browser);
        int press = screen_wait(browser->screen, fd);
        if (press == PRESS_STOP || press == PRESS_READABLE)
            return press == PRESS_STOP ? BROWSER_QUIT : BROWSER_READABLE;
        if (press != PRESS_OTHER)
            *browser->message.message = '\0';
        if (!scroll_move(&browser->scroll, press))
            browser_obey(browser, press);
    }
    return browser->event;
}
