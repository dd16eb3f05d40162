/* The screen of one function's source and assembly. */
#ifndef PERCH_VIEW_BROWSER_LISTING_H
#define PERCH_VIEW_BROWSER_LISTING_H

#include "annotate/annotation.h"
#include "view/browser/screen.h"

struct listing_request {
    const struct analysis *analysis;
    const cell_vec *cells;
    const struct cost *base; /* of the browser's shares */
    uint32_t symbol;
};

/* Stays until the user goes back. `settings` keep what the user makes of them. */
bool listing_show(struct screen *screen, const struct listing_request *request,
                  struct annotation_settings *settings, struct error *error);

#endif
