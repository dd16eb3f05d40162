#include "view/page.h"

#include "base/text.h"
#include "os/terminal.h"
#include "view/escape.h"

enum {
    GAP = 2,
    NARROWEST_TEXT = 12,
    WIDEST_PADDING = 80, /* on a page without a width, longer texts push their row aside */
};

struct page page_for(FILE *out) {
    return (struct page){out, terminal_wants_colour(out), terminal_size(out).columns};
}

static void append_ink(struct buffer *line, const struct page *page, enum ink ink) {
    static const char *const codes[] = {
        [INK_PLAIN] = "0",  [INK_BOLD] = "1",    [INK_FAINT] = "2",    [INK_RED] = "31",
        [INK_GREEN] = "32", [INK_YELLOW] = "33", [INK_MAGENTA] = "35", [INK_CYAN] = "36",
    };
    if (page->colour)
        buffer_printf(line, "\033[%sm", codes[ink]);
}

static void append_inked(struct buffer *line, const struct page *page, enum ink ink,
                         const char *text, size_t width) {
    bool inked = ink != INK_PLAIN && *text;
    if (inked)
        append_ink(line, page, ink);
    append_fitted(line, text, width);
    if (inked)
        append_ink(line, page, INK_PLAIN);
}

static void write_line(const struct page *page, struct buffer *line) {
    while (line->count && vec_last(line) == ' ')
        line->count--;
    vec_push(line, '\n');
    fwrite(line->items, 1, line->count, page->out);
    line->count = 0;
}

/* Ends the first line of `text` at a space, and returns the rest. */
static char *break_line(char *text, size_t width) {
    char *end = NULL;
    for (char *space = text; (space = strchr(space, ' ')); space++) {
        *space = '\0';
        bool fits = text_width(text) <= width;
        *space = ' ';
        if (!fits && end)
            break;
        end = space;
    }
    if (!end || text_width(text) <= width)
        return NULL;
    *end = '\0';
    return end + 1;
}

void page_print(const struct page *page, enum ink ink, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *raw = xvasprintf(format, arguments);
    va_end(arguments);
    struct buffer text = {0}, line = {0};
    buffer_append_printable(&text, raw);
    for (char *next = buffer_text(&text), *rest; next; next = rest) {
        rest = page->width ? break_line(next, page->width) : NULL;
        append_inked(&line, page, ink, next, SIZE_MAX);
        write_line(page, &line);
    }
    vec_free(&text);
    vec_free(&line);
    free(raw);
}

void text_table_column(struct text_table *table, const char *title, enum column_kind kind) {
    vec_push(&table->columns, (struct text_column){kind});
    text_table_cell(table, INK_BOLD, title);
}

void text_table_cell(struct text_table *table, enum ink ink, const char *text) {
    struct buffer printable = {0};
    buffer_append_printable(&printable, text);
    vec_push(&table->cells,
             (struct text_cell){"", arena_strdup(&table->arena, buffer_text(&printable)), ink});
    vec_free(&printable);
}

void text_table_lead(struct text_table *table, const char *lead) {
    vec_last(&table->cells).lead = arena_strdup(&table->arena, lead);
}

static size_t gap_before(const struct text_column *column) {
    return column->kind == COLUMN_MARGIN ? 1 : GAP;
}

static struct text_column *widest_text(struct text_table *table) {
    struct text_column *widest = NULL;
    vec_each (column, &table->columns)
        if (column->kind == COLUMN_TEXT &&
            column->width > (widest ? widest->width : NARROWEST_TEXT))
            widest = column;
    return widest;
}

static void measure(struct text_table *table, const struct page *page) {
    size_t limit = page->width ? page->width : WIDEST_PADDING, total = 0;
    for (size_t row = 0; row < table->cells.count; row += table->columns.count) {
        const struct text_cell *cell = &table->cells.items[row];
        vec_each (column, &table->columns) {
            size_t width = text_width(cell->lead) + text_width(cell->text);
            column->width = MAX_OF(column->width, MIN_OF(width, limit));
            cell++;
        }
    }
    vec_each (column, &table->columns)
        total += column->width ? gap_before(column) + column->width : 0;
    for (struct text_column *widest; page->width && total > limit && (widest = widest_text(table));
         total--)
        widest->width--;
}

static void append_cell(struct buffer *line, const struct page *page,
                        const struct text_column *column, const struct text_cell *cell) {
    size_t lead = text_width(cell->lead), room = SIZE_MAX;
    if (page->width)
        room =
            column->width > lead + NARROWEST_TEXT || !lead ? column->width - lead : NARROWEST_TEXT;
    size_t used = lead + MIN_OF(text_width(cell->text), room);
    int padding = used < column->width ? (int)(column->width - used) : 0;
    buffer_printf(line, "%*s",
                  (int)gap_before(column) + (column->kind == COLUMN_NUMBER ? padding : 0), "");
    append_inked(line, page, INK_FAINT, cell->lead, SIZE_MAX);
    append_inked(line, page, cell->ink, cell->text, room);
    buffer_printf(line, "%*s", column->kind == COLUMN_NUMBER ? 0 : padding, "");
}

static bool has_titles(const struct text_table *table) {
    for (size_t i = 0; i < table->columns.count; i++)
        if (*table->cells.items[i].text)
            return true;
    return false;
}

void text_table_print(struct text_table *table, const struct page *page) {
    size_t columns = table->columns.count;
    struct buffer line = {0};
    measure(table, page);
    for (size_t row = has_titles(table) ? 0 : columns; row < table->cells.count; row += columns) {
        for (size_t i = 0; i < columns; i++)
            if (table->columns.items[i].width)
                append_cell(&line, page, &table->columns.items[i], &table->cells.items[row + i]);
        write_line(page, &line);
    }
    vec_free(&line);
    text_table_free(table);
}

void text_table_free(struct text_table *table) {
    vec_free(&table->columns);
    vec_free(&table->cells);
    arena_free(&table->arena);
}
