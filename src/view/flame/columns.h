/* The bulk of a page's data: columns of small numbers, deflated, in base64. web/data.js reads them.
 */
#ifndef PERCH_VIEW_FLAME_COLUMNS_H
#define PERCH_VIEW_FLAME_COLUMNS_H

#include "view/flame/entries.h"
#include "view/flame/graph.h"

/* Changes the entries' order and their nodes' numbers. `period` is the usual weight of a sample. */
void write_flame_columns(FILE *out, const struct flame_graph *graph, flame_entry_vec *entries,
                         uint64_t period);

#endif
