/* The table of waits, by the path that led to them. */
#ifndef PERCH_VIEW_WAITS_H
#define PERCH_VIEW_WAITS_H

#include "analysis/waits.h"
#include "view/page.h"

struct waits_layout {
    const struct analysis *analysis;
    const struct cost *base; /* of the shares */
    double per_second;       /* in a live view, turns a weight into a rate; else 0 */
    size_t width;            /* of the page; 0 for any */
};

/* Adds the columns, and for each path as many rows as its names need. */
void waits_tabulate(const struct waits_layout *layout, const wait_path_vec *paths,
                    struct text_table *table);

#endif
