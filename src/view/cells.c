#include "view/cells.h"

#include "analysis/interval.h"
#include "view/number.h"
#include "view/report.h"

#include <math.h>

void add_share_columns(struct text_table *table, const char *title) {
    text_table_column(table, title, COLUMN_NUMBER);
    text_table_column(table, "", COLUMN_MARGIN);
}

void add_share_cells(struct text_table *table, const struct cost *part, const struct cost *whole,
                     bool coloured) {
    struct share share = share_of(part, whole);
    enum ink ink = !part->weight                      ? INK_FAINT
                   : !coloured || share.percent < 0.5 ? INK_PLAIN
                   : share.percent < 5                ? INK_GREEN
                                                      : INK_RED;
    text_table_cell(table, ink, format_percent(share.percent).text);
    double margin = share_margin(share);
    char text[16] = "";
    if (margin > 0)
        snprintf(text, sizeof text, margin < 9.95 ? "±%.1f" : "±%.0f", fmax(margin, 0.1));
    text_table_cell(table, INK_FAINT, text);
}

void add_system_cell(struct text_table *table, const struct cost *cost,
                     const struct profile_event *event) {
    double percent = system_percent(cost, event);
    char text[16] = "-";
    if (!isnan(percent))
        snprintf(text, sizeof text, "%.0f%%", percent);
    text_table_cell(table, percent >= 0.5 ? INK_PLAIN : INK_FAINT, text);
}

void add_key_cell(struct text_table *table, const struct analysis *analysis, const struct row *row,
                  enum sort_key key) {
    const struct profile_thread *threads = analysis->profile->threads.items;
    const struct thread_facts *facts = &analysis->threads[row->thread];
    struct buffer text = {0};
    if (key == SORT_SYMBOL)
        append_symbol(&text, row_symbol(analysis, row), row->inlined);
    else
        row_append_key(analysis, row, key, &text);
    if (key == SORT_PID || key == SORT_TID)
        buffer_printf(&text, " %s",
                      key == SORT_PID ? threads[facts->process].process_name
                                      : threads[facts->thread].name);
    enum ink ink = key == SORT_SYMBOL ? symbol_ink(row_symbol(analysis, row)) : INK_PLAIN;
    text_table_cell(table, ink, key == SORT_CPU && row->cpu < 0 ? "-" : buffer_text(&text));
    vec_free(&text);
}

const char *key_title(enum sort_key key) {
    static const char *const titles[SORT_KEY_COUNT] = {
        [SORT_COMM] = "command", [SORT_PID] = "process",     [SORT_TID] = "thread",
        [SORT_DSO] = "module",   [SORT_SYMBOL] = "function", [SORT_SRCFILE] = "file",
        [SORT_SRCLINE] = "line",
    };
    return titles[key] ? titles[key] : sort_key_name(key);
}

const char *amount_title(enum event_unit unit) {
    return unit == UNIT_NANOSECONDS ? "time" : unit_name(unit);
}

void append_symbol(struct buffer *out, const struct symbol *symbol, bool inlined) {
    buffer_append_text(out, symbol->name);
    if (*symbol->qualifier)
        buffer_printf(out, " (%s)", symbol->qualifier);
    buffer_append_text(out, inlined ? " [inlined]" : "");
    buffer_append_text(out, symbol->flags & FUNCTION_DOUBTFUL ? " [doubtful]" : "");
}

enum ink symbol_ink(const struct symbol *symbol) {
    static const enum ink inks[] = {
        [SYMBOL_NATIVE] = INK_PLAIN,  [SYMBOL_KERNEL] = INK_MAGENTA,   [SYMBOL_JIT] = INK_CYAN,
        [SYMBOL_UNKNOWN] = INK_FAINT, [SYMBOL_TRUNCATED] = INK_YELLOW, [SYMBOL_GROUP] = INK_BOLD,
    };
    return inks[symbol->kind];
}

void print_sentences(const struct page *page, string_vec *sentences) {
    vec_each (sentence, sentences)
        page_print(page, INK_YELLOW, "%s", *sentence);
    string_vec_free(sentences);
}
