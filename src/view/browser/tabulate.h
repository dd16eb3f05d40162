/* The lines of a sheet as the cells of a table, for a screen or a page. */
#ifndef PERCH_VIEW_BROWSER_TABULATE_H
#define PERCH_VIEW_BROWSER_TABULATE_H

#include "view/browser/sheet.h"

/* Adds the columns of figures that `width` has room for (0 for any), then those of text, and a row
 * for each of the lines from `first` to `end`. A caller or callee has its name in the first column
 * of text, behind its guides. With `signs`, lines show whether they can be unfolded. */
void sheet_tabulate(const struct sheet *sheet, size_t first, size_t end, size_t width, bool signs,
                    struct text_table *table);

#endif
