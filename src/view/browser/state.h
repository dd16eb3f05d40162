/* What the files of the browser share. */
#ifndef PERCH_VIEW_BROWSER_STATE_H
#define PERCH_VIEW_BROWSER_STATE_H

#include "view/browser/browser.h"
#include "view/browser/dialog.h"
#include "view/browser/scroll.h"

struct browser {
    struct screen *screen;
    struct browser_options *options;
    struct outlook *outlook;
    const struct scene *scene; /* or NULL */
    size_t selection;
    bool chose_event;
    struct sheet sheet;
    struct scroll scroll;
    uint64_t followed; /* the identity of the cursor's line while there is no sheet; or 0 */
    int_vec widths;
    struct error message; /* for the status line, until the next key */
    bool leaving;
    enum browser_event event; /* to leave with */
};

/* NULL if there are no lines. */
struct sheet_line *browser_line(struct browser *browser);
/* Builds the sheet again after a change to the outlook; the cursor stays on its line if it can. */
void browser_rebuild(struct browser *browser);
/* The same, for a change that sheet_list is enough for. */
void browser_relist(struct browser *browser);
void browser_leave(struct browser *browser, enum browser_event event);
#define browser_say(browser, ...) error_fill(&(browser)->message, 0, false, __VA_ARGS__)

/* All but the status line; a backdrop. */
struct frame browser_draw_lines(void *context);
void browser_draw(struct browser *browser);

/* Does what a key stands for. */
void browser_obey(struct browser *browser, int press);

typedef void browser_action(struct browser *browser);

browser_action zoom_thread, zoom_process, zoom_module, zoom_kernel, zoom_user, zoom_state, zoom_out;
browser_action ask_search, ask_sort, ask_limit, show_info, show_annotation, show_waits;

#endif
