/* The samples that a browser shows: a recording's, or the last seconds of a live view. */
#ifndef PERCH_VIEW_BROWSER_SCENE_H
#define PERCH_VIEW_BROWSER_SCENE_H

#include "analysis/selection.h"

struct scene {
    const struct analysis *analysis;
    const selection_vec *selections; /* at least one, with DETAIL_THREAD */
    /* Both are 0 for a recording. */
    double seconds;    /* that the samples are from */
    double per_second; /* turns a decayed weight into an amount for each second */
};

/* What was measured, and how far to trust it. The caller frees it. */
char *scene_headline(const struct scene *scene, const struct selection *selection);
/* Adds a sentence for each caveat and note. */
void scene_caveats(const struct scene *scene, const struct selection *selection,
                   string_vec *sentences);

#endif
