#include "view/annotation.h"

#include "analysis/interval.h"
#include "base/text.h"
#include "view/cells.h"
#include "view/number.h"

#include <inttypes.h>

enum { SUMMARY_LINES = 10, HOT_PERCENT = 5, WARM_PERCENT = 1 };

#define DOUBT_MARK " [may have changed]"

struct printing {
    const struct page *page;
    const struct selection *selection;
    const struct annotation *annotation;
    const struct annotation_style *style;
    const struct cost *base;
    bool has_calls;
    struct text_table table;
    struct buffer text;
};

static void append_instruction(struct buffer *out, const struct annotation_line *line) {
    buffer_append_text(out, line->text);
    if (*line->target)
        buffer_printf(out, " <%s>", line->target);
}

void append_line_text(struct buffer *out, const struct annotation_line *line) {
    switch (line->kind) {
    case LINE_PART:
        buffer_printf(out, "%s: %" PRIu64 " bytes at 0x%" PRIx64, line->text, line->size,
                      line->address);
        break;
    case LINE_FILE:
        buffer_printf(out, "%s%s", line->file, line->doubtful ? DOUBT_MARK : "");
        if (line->call_line)
            buffer_printf(out, ": %s [inlined at line %" PRIu32 "]", line->function,
                          line->call_line);
        else if (*line->function)
            buffer_printf(out, ": %s [inlined]", line->function);
        break;
    case LINE_INSTRUCTION:
        append_instruction(out, line);
        break;
    case LINE_GAP:
        buffer_append_text(out, "...");
        break;
    default:
        if (*line->text)
            buffer_append_text(out, line->text);
        else
            buffer_printf(out, "%s:%" PRIu32, path_basename(line->file), line->line);
    }
}

static void add_text_cell(struct printing *printing, enum ink ink) {
    text_table_cell(&printing->table, ink, buffer_text(&printing->text));
    printing->text.count = 0;
}

/* Empty for NULL and for nothing. */
static void add_percent_cell(struct printing *printing, const struct cost *part,
                             const struct cost *whole) {
    double percent = part ? cost_percent(part, whole) : 0;
    enum ink ink = percent >= HOT_PERCENT    ? INK_RED
                   : percent >= WARM_PERCENT ? INK_GREEN
                                             : INK_PLAIN;
    text_table_cell(&printing->table, ink, percent > 0 ? format_percent(percent).text : "");
}

/* The columns that the summary and the listing have only if there is a use for them. */
static void add_extra_columns(struct printing *printing) {
    if (printing->style->show_samples)
        text_table_column(&printing->table, "samples", COLUMN_NUMBER);
    if (printing->has_calls)
        text_table_column(&printing->table, "in calls", COLUMN_NUMBER);
}

static void add_extra_cells(struct printing *printing, const struct annotation_line *line) {
    double samples = cost_samples(&line->self, printing->selection->event);
    if (printing->style->show_samples)
        text_table_cell(&printing->table, INK_PLAIN, samples > 0 ? format_count(samples).text : "");
    if (printing->has_calls)
        add_percent_cell(printing, &line->calls, &printing->selection->base);
}

static void add_summary_row(struct printing *printing, const struct annotation_line *line) {
    add_share_cells(&printing->table, &line->self, printing->base, true);
    add_extra_cells(printing, line);
    if (line->line)
        buffer_printf(&printing->text, "%s:%" PRIu32 "%s",
                      printing->style->full_paths ? line->file : path_basename(line->file),
                      line->line, line->doubtful ? DOUBT_MARK : "");
    else
        buffer_printf(&printing->text, "%" PRIx64, line->address);
    if (*line->function)
        buffer_printf(&printing->text, " in %s", line->function);
    add_text_cell(printing, INK_CYAN);
    if (line->line)
        buffer_append_text(&printing->text, line->text + strspn(line->text, " "));
    else
        append_instruction(&printing->text, line);
    add_text_cell(printing, INK_PLAIN);
}

/* The hottest lines, and those whose calls are dear. */
static void print_summary(struct printing *printing) {
    const annotation_line_vec *hottest = &printing->annotation->hottest;
    size_t limit = printing->style->summary_only ? hottest->count : SUMMARY_LINES;
    add_share_columns(&printing->table, "self");
    add_extra_columns(printing);
    text_table_column(&printing->table, "hottest lines", COLUMN_TEXT);
    text_table_column(&printing->table, "", COLUMN_TEXT);
    for (size_t i = 0; i < hottest->count; i++)
        if (i < limit ||
            cost_percent(&hottest->items[i].calls, &printing->selection->base) >= HOT_PERCENT)
            add_summary_row(printing, &hottest->items[i]);
    text_table_print(&printing->table, printing->page);
}

static void add_position_cell(struct printing *printing, const struct annotation_line *line) {
    if (line->kind == LINE_SOURCE)
        buffer_printf(&printing->text, "%" PRIu32 " ", line->line);
    else if (line->kind == LINE_INSTRUCTION)
        buffer_printf(&printing->text, "%s%" PRIx64 ":", line->is_target ? "> " : "",
                      line->address);
    add_text_cell(printing, INK_FAINT);
}

static void add_listing_row(struct printing *printing, const struct annotation_line *line) {
    static const enum ink inks[] = {[LINE_PART] = INK_BOLD,
                                    [LINE_FILE] = INK_CYAN,
                                    [LINE_SOURCE] = INK_BOLD,
                                    [LINE_INSTRUCTION] = INK_PLAIN,
                                    [LINE_GAP] = INK_FAINT};
    bool is_instruction = line->kind == LINE_INSTRUCTION;
    add_percent_cell(printing, line->kind == LINE_SOURCE ? &line->self : NULL, printing->base);
    add_percent_cell(printing, is_instruction ? &line->self : NULL, printing->base);
    add_extra_cells(printing, line);
    add_position_cell(printing, line);
    if (printing->style->show_bytes) {
        buffer_append_hex(&printing->text, line->bytes, is_instruction ? line->size : 0);
        add_text_cell(printing, INK_FAINT);
    }
    buffer_append_text(&printing->text, is_instruction ? "    " : "");
    append_line_text(&printing->text, line);
    add_text_cell(printing, inks[line->kind]);
}

static const char *title_if_any(const struct annotation_line *first,
                                const struct annotation_line *end, enum line_kind kind,
                                const char *title) {
    while (first < end && first->kind != kind)
        first++;
    return first < end ? title : "";
}

/* Returns the line after the part. */
static const struct annotation_line *print_part(struct printing *printing,
                                                const struct annotation_line *heading) {
    const annotation_line_vec *lines = &printing->annotation->lines;
    const struct annotation_line *end = heading + 1;
    while (end < lines->items + lines->count && end->kind != LINE_PART)
        end++;
    append_line_text(&printing->text, heading);
    fputc('\n', printing->page->out);
    page_print(printing->page, INK_BOLD, "%s, %s", buffer_text(&printing->text),
               format_percent(cost_percent(&heading->self, printing->base)).text);
    printing->text.count = 0;
    struct text_table *table = &printing->table;
    text_table_column(table, title_if_any(heading, end, LINE_SOURCE, "line"), COLUMN_NUMBER);
    text_table_column(table, title_if_any(heading, end, LINE_INSTRUCTION, "instr"), COLUMN_NUMBER);
    add_extra_columns(printing);
    text_table_column(table, "", COLUMN_NUMBER);
    if (printing->style->show_bytes)
        text_table_column(table, "", COLUMN_MARGIN);
    text_table_column(table, "", COLUMN_TEXT);
    for (const struct annotation_line *line = heading + 1; line < end; line++)
        add_listing_row(printing, line);
    text_table_print(table, printing->page);
    return end;
}

static void print_heading(struct printing *printing, const struct symbol *symbol) {
    const struct selection *selection = printing->selection;
    const struct cost *self = &printing->annotation->self;
    double samples = cost_samples(self, selection->event);
    struct share share = share_of(self, &selection->base);
    append_symbol(&printing->text, symbol, false);
    page_print(printing->page, INK_BOLD, "%s in %s: %s %s of %s, %s ±%.1f of the recording.",
               buffer_text(&printing->text), symbol->module, format_count(samples).text,
               samples == 1 ? "sample" : "samples", selection->event->name,
               format_percent(share.percent).text, share_margin(share));
    printing->text.count = 0;
    if (!printing->style->global_shares)
        page_print(printing->page, INK_FAINT, "Shares below are of these samples%s.",
                   printing->has_calls ? "; those in calls are of the recording" : "");
    vec_each (note, &printing->annotation->notes)
        page_print(printing->page, INK_YELLOW, "Note: %s.", *note);
    fputc('\n', printing->page->out);
}

void print_annotation(const struct page *page, const struct analysis *analysis,
                      const struct selection *selection, const struct annotation *annotation,
                      const struct annotation_style *style) {
    struct printing printing = {page, selection, annotation, style,
                                annotation_base(annotation, selection, style)};
    vec_each (line, &annotation->hottest)
        printing.has_calls |= line->calls.weight > 0;
    print_heading(&printing, analysis_symbol(analysis, annotation->symbol));
    print_summary(&printing);
    const struct annotation_line *line = annotation->lines.items;
    while (!style->summary_only && line < annotation->lines.items + annotation->lines.count)
        line = print_part(&printing, line);
    vec_free(&printing.text);
}
