/* The lines of a table or a call tree, with callers or callees unfolded below some of them. */
#ifndef PERCH_VIEW_BROWSER_SHEET_H
#define PERCH_VIEW_BROWSER_SHEET_H

#include "view/browser/scene.h"
#include "view/browser/zoom.h"
#include "view/report.h"

/* What the user has asked for. It holds from one scene to the next. */
struct outlook {
    struct report_request request; /* its `tree` is the direction in which lines unfold */
    bool from_top;                 /* a call tree in place of the table */
    bool relative;                 /* shares are of what the zooms keep */
    uint64_t least_samples;
    zoom_vec zooms;
    struct buffer search;
    struct map unfolded; /* the identities of lines */
};

void outlook_free(struct outlook *outlook);

/* A call tree, and the branches that start at each of its functions. */
struct grove {
    struct call_tree tree;
    branch_vec starts[BRANCH_SELF_CALLERS + 1]; /* by kind; filled when first needed */
};

enum sheet_line_kind {
    SHEET_ROW,     /* of the table */
    SHEET_FORK,    /* a top of the tree, or one of several callers or callees */
    SHEET_REST,    /* the small ones of a fork, together */
    SHEET_CHAIN,   /* the only one; it folds with the line that leads to it */
    SHEET_REPEATS, /* frames of a chain that repeat its earlier functions */
};

struct sheet_line {
    enum sheet_line_kind kind;
    uint32_t depth; /* the forks above it */
    uint32_t count; /* of the frames or branches that it stands for; 0 for just one */
    bool unfolded, barren;
    uint64_t guides;   /* bit n: the fork n levels up, this line's own at 0, has more below */
    uint64_t identity; /* 0 until sheet_identity */
    const struct row *row;
    struct branch *branch; /* owned; NULL for a row */
    const struct grove *grove;
};

typedef VEC(struct sheet_line) sheet_line_vec;

struct sheet {
    const struct scene *scene;
    const struct selection *selection;
    struct outlook *outlook;
    cell_vec cells;         /* that the zooms keep */
    struct cost kept, base; /* what the zooms keep, and what shares are shares of */
    struct histogram table;
    struct map groves; /* by row; 0 for that of all the cells */
    sheet_line_vec lines;
};

/* The arguments must outlast the sheet. Build it again when zooms, keys or order change. */
void sheet_build(struct sheet *sheet, const struct scene *scene, const struct selection *selection,
                 struct outlook *outlook);
/* Makes the lines again, which is enough after any other change. */
void sheet_list(struct sheet *sheet);
/* Leaves it zeroed. */
void sheet_free(struct sheet *sheet);

/* Adds the cells of a row's command, thread and so on; with `as_leaf`, only where it is the leaf.
 */
void sheet_cells_of(const struct sheet *sheet, const struct row *row, bool as_leaf,
                    cell_vec *cells);
/* False for a row that is no one function. */
bool sheet_symbol_of(const struct sheet *sheet, const struct sheet_line *line, uint32_t *symbol);
/* Whether each row lies in one module. */
bool sheet_has_modules(const struct sheet *sheet);
/* Whether a cell's own time is in view. The sheet has others too, for the sake of totals. */
bool sheet_keeps_leaf(const struct sheet *sheet, const struct cell *cell);
/* Stays the same in other scenes, as it follows from the names on the way to the line. */
uint64_t sheet_identity(const struct sheet *sheet, struct sheet_line *line);
/* That of a function on a line below the one with the identity `above`. */
uint64_t identity_below(uint64_t above, const struct symbol *symbol);

static inline const struct label *leaf_of(const struct analysis *analysis,
                                          const struct cell *cell) {
    return analysis_label(analysis, analysis->shape.stacks[cell->stack].leaf);
}

#endif
