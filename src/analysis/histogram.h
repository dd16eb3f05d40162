/* The table of a report: self and total cost for each combination of sort keys. */
#ifndef PERCH_ANALYSIS_HISTOGRAM_H
#define PERCH_ANALYSIS_HISTOGRAM_H

#include "analysis/selection.h"
#include "analysis/sort_key.h"
#include "base/buffer.h"

struct row {
    struct cost self;
    struct cost total; /* a sample counts once, however often its stack has the row's keys */
    /* One of the row's frames and cells; only what the keys cover is the same for all. */
    uint32_t label, thread;
    int32_t cpu;
    enum thread_state state;
    bool inlined;    /* in every one of its frames */
    bool has_symbol; /* among its keys */
};

struct histogram {
    const struct analysis *analysis;
    struct sort_keys keys;
    VEC(struct row) rows;
};

enum row_order { ORDER_BY_SELF, ORDER_BY_TOTAL };

/* The cells must have the details that the keys need. Rows come hottest self first. */
struct histogram histogram_build(const struct analysis *analysis, const cell_vec *cells,
                                 const struct sort_keys *keys);
/* Hottest first; equal rows go by their keys. */
void histogram_sort(struct histogram *histogram, enum row_order order);
void histogram_free(struct histogram *histogram);

static inline const struct symbol *row_symbol(const struct analysis *analysis,
                                              const struct row *row) {
    return analysis_symbol(analysis, analysis_label(analysis, row->label)->symbol);
}

/* Appends a row's value for a key as plain text, not escaped. */
void row_append_key(const struct analysis *analysis, const struct row *row, enum sort_key key,
                    struct buffer *out);

#endif
