#include "cli/browse.h"

#include "cli/command.h"
#include "cli/input.h"
#include "os/console.h"
#include "view/browser/browser.h"

static void gather(struct reading *reading, unsigned details) {
    selections_free(&reading->selections);
    selections_gather(reading->analysis, details | DETAIL_THREAD, &reading->selections);
}

static char *title_of(const struct reading *reading) {
    const char *command = profile_property(reading->profile, PROPERTY_COMMAND);
    return xasprintf("%s%s%s%s", reading->inputs.count ? reading->inputs.items[0] : DEFAULT_INPUT,
                     reading->inputs.count > 1 ? " and more" : "", *command ? ": " : "", command);
}

static void browse(struct screen *screen, struct reading *reading,
                   const struct report_request *request) {
    char *title = title_of(reading);
    struct browser_options options = {
        .title = title,
        .unfolds = request->tree != TREE_NONE,
        .outlook = {*request, .from_top = request->no_table,
                    .relative = reading->settings.relative},
        .annotation = {request->source_folders},
    };
    if (!request->tree)
        options.outlook.request.tree = TREE_CALLERS;
    struct scene scene = {reading->analysis, &reading->selections};
    struct browser *browser = browser_new(screen, &options);
    browser_show(browser, &scene);
    while (browser_run(browser, -1) == BROWSER_WANTS_CPUS) {
        browser_hide(browser);
        gather(reading, DETAIL_CPU);
        browser_show(browser, &scene);
    }
    browser_free(browser);
    outlook_free(&options.outlook);
    free(title);
}

static bool open_and_browse(struct reading *reading, const struct report_request *request) {
    struct error error = {0};
    struct screen *screen = screen_open(-1, &error);
    bool opened = screen;
    if (opened)
        browse(screen, reading, request);
    else
        print_note("%s", error.message);
    screen_close(screen);
    return opened;
}

bool browse_report(struct reading *reading, const struct report_request *request) {
    if (!console_is_interactive())
        return false;
    gather(reading, sort_keys_details(&request->keys));
    const struct selection *first = selections_main(&reading->selections);
    bool browsed = first && first->cells.count && open_and_browse(reading, request);
    selections_free(&reading->selections);
    return browsed;
}
