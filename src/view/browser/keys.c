/* One table yields the keys, the help and the menu. */
#include "view/browser/state.h"
#include "view/browser/unfold.h"

static void toggle_line(struct browser *browser, bool hot) {
    struct sheet *sheet = &browser->sheet;
    if (!browser_line(browser))
        return;
    if (browser_line(browser)->kind >= SHEET_CHAIN)
        browser->scroll.cursor = unfolded_from(sheet, browser->scroll.cursor);
    size_t cursor = browser->scroll.cursor, before = sheet->lines.count;
    if (browser_line(browser)->unfolded) {
        fold_line(sheet, cursor);
        return;
    }
    unfold_line(sheet, cursor, hot);
    size_t added = sheet->lines.count - before, height = browser->scroll.height;
    if (!added)
        browser_say(browser, "it has no %s here; c switches between callers and callees",
                    browser->outlook->request.tree == TREE_CALLERS ? "callers" : "callees");
    if (cursor + added >= browser->scroll.top + height)
        browser->scroll.top = MIN_OF(cursor, cursor + added + 1 - height);
}

static void toggle(struct browser *browser) {
    toggle_line(browser, false);
}

static void toggle_hot(struct browser *browser) {
    toggle_line(browser, true);
}

static void step_in(struct browser *browser) {
    const struct sheet_line *line = browser_line(browser);
    if (line && can_unfold(line) && !line->unfolded)
        toggle(browser);
    else
        browser->scroll.cursor++;
}

static void step_out(struct browser *browser) {
    const struct sheet_line *line = browser_line(browser);
    if (line && line->unfolded)
        fold_line(&browser->sheet, browser->scroll.cursor);
    else if (line && line->depth)
        browser->scroll.cursor = unfolded_from(&browser->sheet, browser->scroll.cursor);
    else
        zoom_out(browser);
}

static void go_to_top_level(struct browser *browser) {
    while (browser_line(browser) && browser_line(browser)->depth)
        browser->scroll.cursor--;
}

static void unfold_all(struct browser *browser) {
    unfold_hottest(&browser->sheet);
    browser->scroll.cursor = 0;
}

static void fold_all(struct browser *browser) {
    go_to_top_level(browser);
    map_free(&browser->outlook->unfolded);
    browser_relist(browser);
}

static void switch_direction(struct browser *browser) {
    struct report_request *request = &browser->outlook->request;
    request->tree = request->tree == TREE_CALLERS ? TREE_CALLEES : TREE_CALLERS;
    go_to_top_level(browser);
    browser_relist(browser);
}

static void switch_tree(struct browser *browser) {
    struct outlook *outlook = browser->outlook;
    outlook->from_top ^= true;
    outlook->request.tree = outlook->from_top ? TREE_CALLEES : TREE_CALLERS;
    outlook->request.tree_symbols = NULL;
    browser->options->unfolds = outlook->from_top;
    browser_rebuild(browser);
}

static void switch_order(struct browser *browser) {
    struct report_request *request = &browser->outlook->request;
    request->order = request->order == ORDER_BY_SELF ? ORDER_BY_TOTAL : ORDER_BY_SELF;
    request->no_totals = false;
    browser->scroll.cursor = 0;
    browser_rebuild(browser);
}

static void switch_relative(struct browser *browser) {
    browser->outlook->relative ^= true;
    browser_rebuild(browser);
}

static void switch_samples(struct browser *browser) {
    browser->outlook->request.show_samples ^= true;
    browser->widths.count = 0;
}

static void step_event(struct browser *browser, bool forward) {
    const selection_vec *selections = browser->scene->selections;
    size_t index = browser->selection;
    /* A wildcard can stand for hundreds that never happen. */
    do
        index = (index + (forward ? 1 : selections->count - 1)) % selections->count;
    while (index != browser->selection && !selections->items[index].whole.observations);
    if (index == browser->selection)
        browser_say(browser, "no other event has samples");
    browser->selection = index;
    browser->chose_event = true;
    browser_rebuild(browser);
}

static void next_event(struct browser *browser) {
    step_event(browser, true);
}

static void previous_event(struct browser *browser) {
    step_event(browser, false);
}

static browser_action show_help, show_menu;

enum { NEEDS_NO_SCENE = 1, LIVE = 2, IN_MENU = 4 };

static const struct binding {
    int presses[3];
    const char *name, *help;
    unsigned flags;
    browser_action *act;
    enum browser_event event; /* without an action */
} bindings[] = {
    {{0}, "↑ ↓", "move; also PgUp, PgDn, Space, Home and End"},
    {{PRESS_ENTER, '+', '-'}, "Enter +", "unfold to the next fork, or fold", 0, toggle},
    {{PRESS_RIGHT}, "→", "unfold, or step in", 0, step_in},
    {{PRESS_LEFT}, "←", "fold, step out, or zoom out", 0, step_out},
    {{'a'}, "a", "annotate: source and assembly", IN_MENU, show_annotation},
    {{'e'}, "e", "unfold the hot paths, or fold", IN_MENU, toggle_hot},
    {{'E'}, "E", "unfold the hot paths of all hot lines", IN_MENU, unfold_all},
    {{'C'}, "C", "fold everything", IN_MENU, fold_all},
    {{'c'}, "c", "unfold into callers, or into callees", IN_MENU, switch_direction},
    {{'g'}, "g", "the call tree from the top, or the table", IN_MENU, switch_tree},
    {{'/'}, "/", "search by name or regular expression", IN_MENU, ask_search},
    {{'s'}, "s", "sort: by function, module, thread and so on", IN_MENU, ask_sort},
    {{'o'}, "o", "order by self or by total share", IN_MENU, switch_order},
    {{'t'}, "t", "zoom to a thread, and back", IN_MENU, zoom_thread},
    {{'T'}, "T", "zoom to a process, and back", IN_MENU, zoom_process},
    {{'d'}, "d", "zoom to this module, and back", IN_MENU, zoom_module},
    {{'k', 'U'}, "k U", "zoom to the kernel, and back", IN_MENU, zoom_kernel},
    {{'K'}, "K", "hide the kernel, and back", IN_MENU, zoom_user},
    {{'w'}, "w", "with --wall: running, runnable, waiting or all time", IN_MENU, zoom_state},
    {{'W'}, "W", "with --wall: the longest waits, by their paths", IN_MENU, show_waits},
    {{PRESS_ESCAPE}, "Esc", "end the search, or zoom out", 0, zoom_out},
    {{'F'}, "F", "shares of the whole event, or of what is in view", IN_MENU, switch_relative},
    {{'L'}, "L", "leave out lines under a percentage", IN_MENU, ask_limit},
    {{'n'}, "n", "show numbers of samples", IN_MENU, switch_samples},
    {{'\t'}, "Tab", "the next event", IN_MENU, next_event},
    {{PRESS_BACK_TAB}, "Shift-Tab", "the previous event", 0, previous_event},
    {{'i'}, "i", "this line's full name, and all notes", IN_MENU, show_info},
    {{'f', 'p'}, "f p", "pause, and go on", LIVE | IN_MENU, NULL, BROWSER_PAUSE},
    {{'z'}, "z", "show the last interval alone, or decay", LIVE | IN_MENU, NULL, BROWSER_ZERO},
    {{'O'}, "O", "the command's output", LIVE | IN_MENU, NULL, BROWSER_OUTPUT},
    {{'m'}, "m", "a menu of all this", 0, show_menu},
    {{'?', 'h', PRESS_HELP}, "? h F1", "these keys", NEEDS_NO_SCENE, show_help},
    {{'q'}, "q", "quit; so does Ctrl-C", NEEDS_NO_SCENE, NULL, BROWSER_QUIT},
};

static bool applies(const struct browser *browser, const struct binding *binding) {
    if (binding->flags & LIVE)
        return browser->options->live;
    return browser->scene || binding->flags & NEEDS_NO_SCENE;
}

static void carry_out(struct browser *browser, const struct binding *binding) {
    if (binding->act)
        binding->act(browser);
    else
        browser_leave(browser, binding->event);
}

static char *describe(const struct binding *binding) {
    return xasprintf(" %s%*s%s", binding->name, 11 - drawn_width(binding->name), "", binding->help);
}

static void show_help(struct browser *browser) {
    struct buffer text = {0};
    for (const struct binding *binding = bindings; binding < bindings + COUNT_OF(bindings);
         binding++) {
        char *line = describe(binding);
        if (browser->options->live || !(binding->flags & LIVE))
            buffer_printf(&text, "%s\n", line);
        free(line);
    }
    dialog_text(browser->screen, "Keys", buffer_text(&text), false);
    vec_free(&text);
}

static void show_menu(struct browser *browser) {
    const struct binding *offered[COUNT_OF(bindings)];
    string_vec items = {0};
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        offered[items.count] = &bindings[i];
        if (bindings[i].flags & IN_MENU && applies(browser, &bindings[i]))
            vec_push(&items, describe(&bindings[i]));
    }
    int choice = dialog_menu(browser->screen, "Menu", &items, 0);
    if (choice != NO_CHOICE && (size_t)choice < items.count)
        carry_out(browser, offered[choice]);
    string_vec_free(&items);
}

void browser_obey(struct browser *browser, int press) {
    for (size_t i = 0; press && i < COUNT_OF(bindings); i++)
        for (size_t j = 0; j < COUNT_OF(bindings[i].presses); j++)
            if (bindings[i].presses[j] == press && applies(browser, &bindings[i]))
                carry_out(browser, &bindings[i]);
}
