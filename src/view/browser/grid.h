/* Draws a table of cells on the screen. */
#ifndef PERCH_VIEW_BROWSER_GRID_H
#define PERCH_VIEW_BROWSER_GRID_H

#include "view/browser/dialog.h"

/* The rows that `frame` has for lines, below the titles. */
int grid_height(const struct frame *frame);
/* Draws and frees `table`, with a bar on its row `cursor`. `widths` holds the widest that each
 * column has been, so that columns stand still while the rows change; empty it for a new table. A
 * text may run on into empty cells. */
void grid_draw(struct frame *frame, struct text_table *table, size_t cursor, int_vec *widths);
/* Widens `widths` for `table`, as grid_draw does: for rows that are not drawn yet. */
void grid_measure(const struct text_table *table, int_vec *widths);

#endif
