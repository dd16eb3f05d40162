/* Text for people: colours, paragraphs and aligned tables. All text is made printable here. */
#ifndef PERCH_VIEW_PAGE_H
#define PERCH_VIEW_PAGE_H

#include "base/arena.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stdio.h>

struct page {
    FILE *out;
    bool colour;
    size_t width; /* 0 leaves lines whole, for files and pipes */
};

enum ink { INK_PLAIN, INK_BOLD, INK_FAINT, INK_RED, INK_GREEN, INK_YELLOW, INK_MAGENTA, INK_CYAN };

/* With colour and a width if `out` is a terminal. */
struct page page_for(FILE *out);
/* One paragraph, and the end of its line. */
PRINTF_LIKE(3, 4) void page_print(const struct page *page, enum ink ink, const char *format, ...);

enum column_kind {
    COLUMN_NUMBER, /* aligned right */
    COLUMN_MARGIN, /* aligned left, close to the number before it */
    COLUMN_TEXT,   /* aligned left, and shortened where the page is too narrow */
};

struct text_column {
    enum column_kind kind;
    size_t width;
};

struct text_cell {
    const char *lead; /* faint, and never shortened: the guides of a tree */
    const char *text;
    enum ink ink;
};

/* Zeroed at first. Add the columns, then the cells row by row. */
struct text_table {
    VEC(struct text_column) columns;
    VEC(struct text_cell) cells;
    struct arena arena;
};

void text_table_column(struct text_table *table, const char *title, enum column_kind kind);
void text_table_cell(struct text_table *table, enum ink ink, const char *text);
/* Puts `lead` before the last cell. */
void text_table_lead(struct text_table *table, const char *lead);
/* Prints and frees it. The row of titles is left out if all are empty. */
void text_table_print(struct text_table *table, const struct page *page);
void text_table_free(struct text_table *table);

#endif
