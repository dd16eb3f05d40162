/* The keys that zoom. */
#include "view/browser/state.h"
#include "view/number.h"

enum { MOST_TASKS = 1000 };

static void zoom_in(struct browser *browser, struct zoom zoom) {
    zooms_add(&browser->outlook->zooms, zoom);
    browser_rebuild(browser);
}

static bool undo(struct browser *browser, enum zoom_kind kind) {
    bool was_zoomed = zooms_remove(&browser->outlook->zooms, kind);
    if (was_zoomed)
        browser_rebuild(browser);
    return was_zoomed;
}

static char *describe_task(const struct sheet *sheet, enum zoom_kind kind, const struct row *row) {
    struct zoom zoom = zoom_to_task(sheet->scene->analysis, kind, row->thread);
    char *text =
        xasprintf("%7s  %s (%u)", format_percent(cost_percent(&row->self, &sheet->base)).text,
                  zoom.name, (unsigned)zoom.number);
    free(zoom.name);
    return text;
}

/* The threads or processes in which the line has its own time; all of them if it has none. */
static struct histogram rank_tasks(const struct sheet *sheet, const struct sheet_line *line,
                                   enum sort_key key) {
    cell_vec cells = {0};
    if (line->row)
        sheet_cells_of(sheet, line->row, line->row->self.weight, &cells);
    struct histogram tasks =
        histogram_build(sheet->scene->analysis, cells.count ? &cells : &sheet->cells,
                        &(struct sort_keys){{key}, 1});
    vec_free(&cells);
    return tasks;
}

static void zoom_task(struct browser *browser, enum zoom_kind kind, enum sort_key key) {
    const struct sheet *sheet = &browser->sheet;
    const struct sheet_line *line = browser_line(browser);
    if (undo(browser, kind) || undo(browser, ZOOM_COMMAND) || !line)
        return;
    const struct sort_keys *keys = &sheet->table.keys;
    if (line->row && kind == ZOOM_THREAD && sort_keys_have(keys, SORT_COMM) &&
        !sort_keys_have(keys, SORT_PID) && !sort_keys_have(keys, SORT_TID)) {
        zoom_in(browser, zoom_to_task(sheet->scene->analysis, ZOOM_COMMAND, line->row->thread));
        return;
    }
    struct histogram tasks = rank_tasks(sheet, line, key);
    string_vec items = {0};
    for (size_t i = 0; i < MIN_OF(tasks.rows.count, MOST_TASKS); i++)
        vec_push(&items, describe_task(sheet, kind, &tasks.rows.items[i]));
    const char *title = kind == ZOOM_THREAD ? "Zoom to a thread" : "Zoom to a process";
    int choice = items.count == 1 ? 0 : dialog_menu(browser->screen, title, &items, 0);
    if (choice != NO_CHOICE)
        zoom_in(browser,
                zoom_to_task(sheet->scene->analysis, kind, tasks.rows.items[choice].thread));
    string_vec_free(&items);
    histogram_free(&tasks);
}

void zoom_thread(struct browser *browser) {
    zoom_task(browser, ZOOM_THREAD, SORT_TID);
}

void zoom_process(struct browser *browser) {
    zoom_task(browser, ZOOM_PROCESS, SORT_PID);
}

void zoom_module(struct browser *browser) {
    const struct sheet_line *line = browser_line(browser);
    uint32_t symbol;
    if (undo(browser, ZOOM_MODULE) || !line)
        return;
    bool has_module = sheet_symbol_of(&browser->sheet, line, &symbol) ||
                      (line->row && sheet_has_modules(&browser->sheet));
    const char *module = analysis_symbol(browser->scene->analysis, symbol)->module;
    if (has_module && *module)
        zoom_in(browser, (struct zoom){ZOOM_MODULE, .name = xstrdup(module)});
    else
        browser_say(browser, "this line is not in one module");
}

void zoom_kernel(struct browser *browser) {
    if (!undo(browser, ZOOM_KERNEL))
        zoom_in(browser, (struct zoom){ZOOM_KERNEL});
}

void zoom_user(struct browser *browser) {
    if (!undo(browser, ZOOM_USER))
        zoom_in(browser, (struct zoom){ZOOM_USER});
}

void zoom_state(struct browser *browser) {
    const struct selection *selection = browser->sheet.selection;
    const struct zoom *zoom = zooms_find(&browser->outlook->zooms, ZOOM_STATE);
    uint64_t state = zoom ? zoom->number + 1 : 0;
    while (state < STATE_COUNT && !selection->by_state[state].weight)
        state++;
    if (state < STATE_COUNT && selection->event->flags & EVENT_WALL)
        zoom_in(browser,
                (struct zoom){ZOOM_STATE, state, .name = xstrdup(thread_state_name(state))});
    else if (!undo(browser, ZOOM_STATE))
        browser_say(browser, "only --wall tells running from waiting");
}

void zoom_out(struct browser *browser) {
    struct outlook *outlook = browser->outlook;
    if (outlook->search.count) {
        outlook->search.count = 0;
        browser_relist(browser);
    } else if (outlook->zooms.count) {
        undo(browser, vec_last(&outlook->zooms).kind);
    } else {
        browser_say(browser, "there is nothing to zoom out of; q quits");
    }
}
