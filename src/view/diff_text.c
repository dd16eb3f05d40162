#include "base/buffer.h"
#include "view/cells.h"
#include "view/diff.h"
#include "view/number.h"

#include <math.h>

enum { DOUBTFUL_ROWS = 8 };

static struct number_text with_sign(double value, struct number_text magnitude) {
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%s%.36s",
             value > 0   ? "+"
             : value < 0 ? "-"
                         : "",
             magnitude.text);
    return number;
}

static struct number_text signed_percent(double percent) {
    struct number_text magnitude = {"∞"};
    if (isfinite(percent))
        snprintf(magnitude.text, sizeof magnitude.text, "%.1f%%", fabs(percent));
    return with_sign(percent, magnitude);
}

static const char *verdict_word(const struct comparison *comparison, bool of_time) {
    static const char *const words[2][2][2] = {
        {{"Perhaps less", "Perhaps more"}, {"Less", "More"}},
        {{"Perhaps faster", "Perhaps slower"}, {"Faster", "Slower"}},
    };
    const struct change *total = &comparison->total;
    if (!total->significant && comparison->percent_low <= 0 && comparison->percent_high >= 0)
        return "No clear change";
    return words[of_time][total->significant][total->after > total->before];
}

char *diff_verdict(const struct comparison *comparison, const struct profile_event *event) {
    bool of_time = event->unit == UNIT_NANOSECONDS;
    return xasprintf("%s: %s (95%% interval %s to %s), from %s to %s %s.",
                     verdict_word(comparison, of_time), signed_percent(comparison->percent).text,
                     signed_percent(comparison->percent_low).text,
                     signed_percent(comparison->percent_high).text,
                     format_amount(comparison->total.before, event->unit).text,
                     format_amount(comparison->total.after, event->unit).text,
                     !of_time                    ? event->name
                     : event->flags & EVENT_WALL ? "of real time over all threads"
                                                 : "of CPU");
}

static enum ink change_ink(const struct change *change) {
    return !change->significant ? INK_PLAIN : change->after > change->before ? INK_RED : INK_GREEN;
}

static void print_answer(const struct page *page, const struct comparison *comparison,
                         const struct profile_event *event) {
    char *verdict = diff_verdict(comparison, event);
    page_print(page, comparison->total.significant ? change_ink(&comparison->total) : INK_BOLD,
               "%s", verdict);
    free(verdict);
    if (comparison->duration[BEFORE] > 0 && comparison->duration[AFTER] > 0)
        page_print(page, INK_PLAIN, "A run took %s before and %s after.",
                   format_time(comparison->duration[BEFORE]).text,
                   format_time(comparison->duration[AFTER]).text);
    if (comparison->knows_spread)
        page_print(page, INK_PLAIN,
                   "Figures are means of %zu and %zu runs; intervals cover sampling error and "
                   "run-to-run spread.",
                   comparison->runs[BEFORE], comparison->runs[AFTER]);
    else
        page_print(page, INK_YELLOW,
                   "One recording a side cannot show run-to-run spread: intervals cover sampling "
                   "error only. Give several, or use --runs 5.");
    if (comparison->speed_range > 0)
        page_print(page, INK_YELLOW,
                   "Runs differed in speed by up to %.0f%%, alike across functions. Rows are "
                   "corrected for that, so they cannot show a change that all functions share; the "
                   "total is as measured.",
                   100 * (comparison->speed_range - 1));
    if (comparison->programs[BEFORE])
        page_print(page, INK_PLAIN, "%s is compared with %s.", comparison->programs[BEFORE],
                   comparison->programs[AFTER]);
}

struct diff_table {
    struct text_table text;
    bool of_shares;
    enum event_unit unit;
};

static struct number_text amount(const struct diff_table *table, double value) {
    return table->of_shares ? format_percent(value) : format_amount(value, table->unit);
}

static struct number_text signed_amount(const struct diff_table *table, double value) {
    return with_sign(value, amount(table, fabs(value)));
}

static void add_row(struct diff_table *table, const struct compared_row *row) {
    const struct change *change = &row->change;
    struct text_table *text = &table->text;
    enum ink ink = change_ink(change);
    text_table_cell(text, ink, change->significant ? "*" : "");
    text_table_cell(text, INK_PLAIN, amount(table, change->before).text);
    text_table_cell(text, INK_PLAIN, amount(table, change->after).text);
    text_table_cell(text, ink, signed_amount(table, change->after - change->before).text);
    struct buffer words = {0};
    buffer_printf(&words, "%s to %s", signed_amount(table, change->low).text,
                  signed_amount(table, change->high).text);
    text_table_cell(text, INK_FAINT, buffer_text(&words));
    struct symbol symbol = {.name = row->name, .qualifier = row->qualifier, .kind = row->kind};
    words.count = 0;
    append_symbol(&words, &symbol, false);
    text_table_cell(text, symbol_ink(&symbol), buffer_text(&words));
    text_table_cell(text, INK_PLAIN, row->module);
    vec_free(&words);
}

void print_diff(const struct page *page, const struct comparison *comparison,
                const struct profile_event *event, bool all_rows) {
    static const char *const titles[] = {"", "before", "after", "change", "95% interval"};
    print_answer(page, comparison, event);
    size_t count = comparison->rows.count, flagged = 0;
    if (!count)
        return;
    while (flagged < count && comparison->rows.items[flagged].change.significant)
        flagged++;
    struct diff_table table = {.of_shares = comparison->of_shares, .unit = event->unit};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        text_table_column(&table.text, titles[i], COLUMN_NUMBER);
    text_table_column(&table.text, "function", COLUMN_TEXT);
    text_table_column(&table.text, "module", COLUMN_TEXT);
    size_t shown = all_rows ? count : MIN_OF(count, flagged + DOUBTFUL_ROWS);
    for (size_t i = 0; i < shown; i++)
        add_row(&table, &comparison->rows.items[i]);
    fputc('\n', page->out);
    text_table_print(&table.text, page);
    fputc('\n', page->out);
    page_print(page, INK_PLAIN, "%s of %s functions changed beyond doubt%s.%s",
               flagged ? format_count((double)flagged).text : "None",
               format_count((double)count).text, flagged ? " (*)" : "",
               shown < count ? " --all shows every row." : "");
}
