/* Callers and callees below the lines of a sheet. One step leads to the next fork, however many
 * frames lie between, and only forks are indented, so that deep stacks stay on the screen. */
#ifndef PERCH_VIEW_BROWSER_UNFOLD_H
#define PERCH_VIEW_BROWSER_UNFOLD_H

#include "view/browser/sheet.h"

/* Unfolds a line, and with `hot` its main branches too. */
void unfold_line(struct sheet *sheet, size_t index, bool hot);
/* The same for the first lines at the top level, as far as they matter. */
void unfold_hottest(struct sheet *sheet);
void fold_line(struct sheet *sheet, size_t index);
/* The line that this one was unfolded from; itself at the top level. */
size_t unfolded_from(const struct sheet *sheet, size_t index);

static inline bool can_unfold(const struct sheet_line *line) {
    return line->kind < SHEET_CHAIN && !line->barren;
}

/* For building a sheet. */

/* Takes over a line at the top level, and adds it with what the outlook has unfolded below it. */
void unfold_append(struct sheet *sheet, struct sheet_line line);
void unfold_remove(struct sheet *sheet, size_t first, size_t count);
/* Removes the branches that are under the outlook's limit. */
void unfold_drop_small(const struct sheet *sheet, branch_vec *branches);
/* Of a row's cells, or of all for NULL. It lasts as long as the sheet. */
struct grove *unfold_grove(struct sheet *sheet, const struct row *row);

#endif
