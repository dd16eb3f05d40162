#include "view/cells.h"
#include "view/header.h"
#include "view/report.h"
#include "view/summary.h"

enum { SUMMARY_ROWS = 5 };

struct report_text {
    const struct page *page;
    const struct analysis *analysis;
    const struct report_request *request;
    bool without_notes;
};

static void print_header(const struct report_text *report, const struct selection *selection,
                         const struct histogram *table, bool with_notes) {
    char *headline = header_headline(selection);
    page_print(report->page, INK_BOLD, "%s", headline);
    free(headline);
    string_vec sentences = {0};
    if (with_notes)
        header_caveats_and_notes(report->analysis, selection, &sentences);
    else
        header_caveats(report->analysis, selection, &sentences);
    bool is_by_self = report->request->order == ORDER_BY_SELF;
    header_advice(report->analysis, selection, is_by_self ? table : NULL, &sentences);
    print_sentences(report->page, &sentences);
}

static bool has_waits(const struct selection *selection) {
    vec_each (cell, &selection->cells)
        if (cell->state == STATE_WAITING)
            return true;
    return false;
}

static void begin_part(const struct page *page, bool *is_first) {
    if (!*is_first)
        fputc('\n', page->out);
    *is_first = false;
}

static void print_event(const struct report_text *report, const struct selection *selection,
                        bool *is_first) {
    const struct report_request *request = report->request;
    const struct page *page = report->page;
    struct histogram table = {0};
    if (!request->no_table)
        table = report_table(report->analysis, selection, request);
    if (!request->no_header) {
        bool with_notes = *is_first && !report->without_notes;
        begin_part(page, is_first);
        print_header(report, selection, &table, with_notes);
    }
    /* Waits come first: the table of functions is long, and says little about them. */
    if (!request->tree && selection->event->flags & EVENT_WALL && has_waits(selection) &&
        sort_keys_have(&request->keys, SORT_SYMBOL)) {
        begin_part(page, is_first);
        print_waits(page, report->analysis, selection, request);
    }
    if (table.rows.count) {
        begin_part(page, is_first);
        print_table(page, &table, selection, request);
    }
    histogram_free(&table);
    if (request->tree && selection->cells.count) {
        begin_part(page, is_first);
        print_tree(page, report->analysis, selection, request);
    }
}

static void print_events(const struct report_text *report, const selection_vec *selections) {
    enum { MOST_EMPTY_EVENTS = 4 }; /* a wildcard can stand for hundreds */
    size_t empty = 0;
    bool is_first = true;
    vec_each (selection, selections)
        if (selection->whole.observations)
            print_event(report, selection, &is_first);
    vec_each (selection, selections)
        if (!selection->whole.observations && ++empty <= MOST_EMPTY_EVENTS)
            print_event(report, selection, &is_first);
    if (empty > MOST_EMPTY_EVENTS)
        page_print(report->page, INK_FAINT, "%zu more events have no samples.",
                   empty - MOST_EMPTY_EVENTS);
    if (!selections->count) {
        string_vec notes = {0};
        page_print(report->page, INK_BOLD, "No samples: the recording holds no events.");
        header_notes(report->analysis->profile, &notes);
        print_sentences(report->page, &notes);
    }
}

void print_report(const struct page *page, const struct analysis *analysis,
                  const selection_vec *selections, const struct report_request *request) {
    print_events(&(struct report_text){page, analysis, request}, selections);
}

void print_summary(FILE *out, struct profile *profile) {
    struct analysis_settings settings = {0};
    struct analysis *analysis = analysis_new(profile, &settings, NULL);
    if (!analysis)
        return;
    struct report_request request = DEFAULT_REPORT;
    request.row_limit = SUMMARY_ROWS;
    struct page page = page_for(out);
    selection_vec selections = {0};
    selections_gather(analysis, report_details(&request, profile), &selections);
    print_events(&(struct report_text){&page, analysis, &request, true}, &selections);
    selections_free(&selections);
    analysis_free(analysis);
}
