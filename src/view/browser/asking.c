/* The keys that ask something, or open another screen. */
#include "analysis/interval.h"
#include "base/text.h"
#include "view/browser/listing.h"
#include "view/browser/state.h"
#include "view/number.h"

static struct frame draw_matches(void *context) {
    struct browser *browser = context;
    browser->scroll.cursor = 0;
    browser_relist(browser);
    return browser_draw_lines(browser);
}

void ask_search(struct browser *browser) {
    struct buffer *search = &browser->outlook->search;
    search->count = 0;
    if (dialog_prompt("Search: ", search, draw_matches, browser))
        return;
    search->count = 0;
    browser_relist(browser);
}

void ask_limit(struct browser *browser) {
    struct buffer answer = {0};
    double limit = 0;
    if (dialog_prompt("Leave out lines under (%): ", &answer, browser_draw_lines, browser)) {
        answer.count -= answer.count && vec_last(&answer) == '%';
        if (answer.count &&
            !(text_to_double(buffer_text(&answer), &limit) && limit >= 0 && limit <= 100)) {
            browser_say(browser, "'%s' is not a percentage", buffer_text(&answer));
        } else {
            browser->outlook->request.percent_limit = limit;
            browser_relist(browser);
        }
    }
    vec_free(&answer);
}

static const struct {
    const char *keys, *meaning;
} sorts[] = {
    {"symbol,dso", "function"},
    {"dso", "module"},
    {"comm", "command"},
    {"pid", "process"},
    {"tid", "thread"},
    {"comm,dso,symbol", "command, module and function"},
    {"srcline,symbol", "source line"},
    {"srcfile", "source file"},
    {"address,symbol,dso", "address"},
    {"cpu", "CPU"},
    {"state", "running or waiting"},
    {"", "other keys…"},
};

static void sort_by(struct browser *browser, const char *list) {
    struct outlook *outlook = browser->outlook;
    struct sort_keys keys;
    if (!sort_keys_parse(list, &keys, &browser->message))
        return;
    if (browser->options->lacks_lines &&
        (sort_keys_have(&keys, SORT_SRCLINE) || sort_keys_have(&keys, SORT_SRCFILE))) {
        browser_say(browser, "top reads source lines only when it is started with --inline");
        return;
    }
    outlook->request.keys = keys;
    outlook->search.count = 0;
    if (outlook->from_top)
        outlook->request.tree = TREE_CALLERS;
    outlook->from_top = false;
    browser_rebuild(browser);
    if (sort_keys_have(&keys, SORT_CPU))
        browser_leave(browser, BROWSER_WANTS_CPUS);
}

void ask_sort(struct browser *browser) {
    string_vec items = {0};
    struct buffer typed = {0};
    for (size_t i = 0; i < COUNT_OF(sorts); i++)
        vec_push(&items, xasprintf(" %-30s%s", sorts[i].meaning, sorts[i].keys));
    int choice = dialog_menu(browser->screen, "A row for each", &items, 0);
    if (choice != NO_CHOICE && *sorts[choice].keys)
        sort_by(browser, sorts[choice].keys);
    else if (choice != NO_CHOICE &&
             dialog_prompt("Sort keys: ", &typed, browser_draw_lines, browser))
        sort_by(browser, buffer_text(&typed));
    string_vec_free(&items);
    vec_free(&typed);
}

/* Each is one line, whatever is in it. */
static void append_fact(struct buffer *text, const char *name, const char *value) {
    if (!*value)
        return;
    buffer_printf(text, "%s%*s", name, *name ? 15 - (int)strlen(name) : 0, "");
    buffer_append_printable(text, value);
    buffer_append_text(text, "\n");
}

static void append_interval(struct buffer *text, const char *name, const struct sheet *sheet,
                            const struct cost *cost) {
    struct share share = share_of(cost, &sheet->base);
    char *value =
        xasprintf("%.2f%%, from %.2f to %.2f with 95%% confidence; %s observations", share.percent,
                  share.low, share.high, format_count((double)cost->observations).text);
    append_fact(text, name, value);
    free(value);
}

static void describe_line(struct buffer *text, const struct sheet *sheet,
                          const struct sheet_line *line) {
    uint32_t id;
    if (sheet_symbol_of(sheet, line, &id)) {
        append_fact(text, "function", analysis_symbol(sheet->scene->analysis, id)->full_name);
        append_fact(text, "module", analysis_symbol(sheet->scene->analysis, id)->module);
    }
    if (line->row)
        append_interval(text, "self", sheet, &line->row->self);
    append_interval(text, line->row ? "total" : "this path", sheet,
                    line->row ? &line->row->total : &line->branch->total);
    buffer_append_text(text, "\n");
}

void show_info(struct browser *browser) {
    static const char *const properties[] = {PROPERTY_COMMAND, PROPERTY_SAMPLER, PROPERTY_HOST,
                                             PROPERTY_SYSTEM,  PROPERTY_ARCH,    PROPERTY_CPUS};
    const struct sheet *sheet = &browser->sheet;
    struct buffer text = {0};
    string_vec sentences = {0};
    buffer_append_text(&text, "\n");
    if (browser_line(browser))
        describe_line(&text, sheet, browser_line(browser));
    vec_push(&sentences, scene_headline(sheet->scene, sheet->selection));
    scene_caveats(sheet->scene, sheet->selection, &sentences);
    vec_each (sentence, &sentences)
        append_fact(&text, "", *sentence);
    buffer_append_text(&text, "\n");
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        append_fact(&text, properties[i],
                    profile_property(sheet->scene->analysis->profile, properties[i]));
    dialog_text(browser->screen, "Details", buffer_text(&text), false);
    string_vec_free(&sentences);
    vec_free(&text);
}

void show_annotation(struct browser *browser) {
    const struct sheet *sheet = &browser->sheet;
    const struct sheet_line *line = browser_line(browser);
    cell_vec cells = {0};
    struct listing_request request = {sheet->scene->analysis, &sheet->cells, &sheet->base};
    if (!line || !sheet_symbol_of(sheet, line, &request.symbol)) {
        browser_say(browser, "only a function can be annotated");
        return;
    }
    if (line->row) {
        sheet_cells_of(sheet, line->row, false, &cells);
        request.cells = &cells;
    }
    listing_show(browser->screen, &request, &browser->options->annotation, &browser->message);
    vec_free(&cells);
}
