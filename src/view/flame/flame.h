/* Flame graphs: a page that needs no network, a picture, and a page of two sets of runs. */
#ifndef PERCH_VIEW_FLAME_FLAME_H
#define PERCH_VIEW_FLAME_FLAME_H

#include "analysis/comparison.h"

/* The text of a frame's source line, until the next call; "" if it is not at hand. */
typedef const char *source_finder(void *context, const struct label *label);

struct flame_options {
    const char *title;          /* NULL for the recorded command */
    bool inverted;              /* from the leaves to their callers */
    unsigned width;             /* of a picture, in pixels */
    source_finder *find_source; /* may be NULL */
    void *source_context;
};

/* The selection must have DETAIL_THREAD. Reads the samples again, for the timeline. */
void write_flame_page(FILE *out, const struct analysis *analysis, const struct selection *selection,
                      const struct flame_options *options);
void write_flame_svg(FILE *out, const struct analysis *analysis, const struct selection *selection,
                     const struct flame_options *options);

/* All the runs of one side of a comparison, as one profile. */
struct flame_side {
    const struct analysis *analysis;
    const struct selection *selection;
    size_t runs;
};

void write_flame_diff(FILE *out, const struct flame_side sides[SIDE_COUNT],
                      const struct comparison *comparison);

#endif
