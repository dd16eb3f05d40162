/* Narrows a view to some of its samples. A zoom goes by names and numbers, not by ids, so it holds
 * from one refresh of a live view to the next. */
#ifndef PERCH_VIEW_BROWSER_ZOOM_H
#define PERCH_VIEW_BROWSER_ZOOM_H

#include "analysis/selection.h"
#include "base/buffer.h"

enum zoom_kind {
    ZOOM_COMMAND,
    ZOOM_PROCESS,
    ZOOM_THREAD,
    ZOOM_STATE,
    ZOOM_MODULE, /* from here on, of code */
    ZOOM_KERNEL,
    ZOOM_USER,
};

struct zoom {
    enum zoom_kind kind;
    uint64_t number, process_start; /* the number is a pid, a tid or a state */
    char *name;                     /* owned */
};

/* Oldest first. All of them apply. */
typedef VEC(struct zoom) zoom_vec;

/* To the command, process or thread of one of the profile's threads. */
struct zoom zoom_to_task(const struct analysis *analysis, enum zoom_kind kind, uint32_t thread);
/* Takes `zoom` over, in place of one of its kind. */
void zooms_add(zoom_vec *zooms, struct zoom zoom);
/* NULL if there is none of this kind. */
const struct zoom *zooms_find(const zoom_vec *zooms, enum zoom_kind kind);
/* Whether there was one to remove. */
bool zooms_remove(zoom_vec *zooms, enum zoom_kind kind);
void zooms_free(zoom_vec *zooms);

/* By thread and state alone. */
bool zooms_keep_cell(const zoom_vec *zooms, const struct analysis *analysis,
                     const struct cell *cell);
bool zooms_keep_symbol(const zoom_vec *zooms, const struct symbol *symbol);
/* Appends " > thread worker (812)" and the like for each. */
void zooms_describe(const zoom_vec *zooms, struct buffer *out);

#endif
