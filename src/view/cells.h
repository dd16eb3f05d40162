/* Cells that the text tables share. */
#ifndef PERCH_VIEW_CELLS_H
#define PERCH_VIEW_CELLS_H

#include "analysis/histogram.h"
#include "base/buffer.h"
#include "view/page.h"

/* Two columns: a share, and its margin. */
void add_share_columns(struct text_table *table, const char *title);
void add_share_cells(struct text_table *table, const struct cost *part, const struct cost *whole,
                     bool coloured);
/* The share of `cost` that ran in the kernel. */
void add_system_cell(struct text_table *table, const struct cost *cost,
                     const struct profile_event *event);
void add_key_cell(struct text_table *table, const struct analysis *analysis, const struct row *row,
                  enum sort_key key);
const char *key_title(enum sort_key key);
/* "time", "bytes" or "count". */
const char *amount_title(enum event_unit unit);

/* A name with its qualifier and marks: "parse (lexer.c) [inlined]". */
void append_symbol(struct buffer *out, const struct symbol *symbol, bool inlined);
enum ink symbol_ink(const struct symbol *symbol);

/* Prints each sentence as a warning, and frees them. */
void print_sentences(const struct page *page, string_vec *sentences);

#endif
