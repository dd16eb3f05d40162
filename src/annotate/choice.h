/* Which functions to annotate. Both fill the empty `symbols` with ids, hottest first. */
#ifndef PERCH_ANNOTATE_CHOICE_H
#define PERCH_ANNOTATE_CHOICE_H

#include "analysis/selection.h"

/* The real functions that have samples, those of inlined code included. */
void choose_hottest(const struct analysis *analysis, const cell_vec *cells, uint64_t least_weight,
                    u32_vec *symbols);
/* The functions on the cells' stacks that go by `name`: in full or short form, or failing that
 * without their scopes. The error offers the nearest name. */
bool choose_named(const struct analysis *analysis, const cell_vec *cells, const char *name,
                  u32_vec *symbols, struct error *error);

#endif
