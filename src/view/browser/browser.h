/* The interactive view that report and top share. */
#ifndef PERCH_VIEW_BROWSER_BROWSER_H
#define PERCH_VIEW_BROWSER_BROWSER_H

#include "annotate/annotation.h"
#include "view/browser/screen.h"
#include "view/browser/sheet.h"

/* What they point to must outlast the browser. The caller may change them between runs. */
struct browser_options {
    const char *title;
    const char *state; /* for the corner of the title: "paused" */
    bool live;
    bool lacks_lines; /* of source, until top is asked for them */
    bool unfolds;     /* the hottest lines, at first */
    struct outlook outlook;
    struct annotation_settings annotation;
};

enum browser_event {
    BROWSER_QUIT,
    BROWSER_READABLE,
    BROWSER_WANTS_CPUS, /* show a scene whose selections have DETAIL_CPU */
    /* Only in a live view: */
    BROWSER_PAUSE,
    BROWSER_ZERO,
    BROWSER_OUTPUT,
};

struct browser;

struct browser *browser_new(struct screen *screen, struct browser_options *options);
/* Lets go of the scene, which may then be freed. */
void browser_hide(struct browser *browser);
/* Shows another scene, with the cursor and the unfolded lines at the same names. It must last until
 * it is hidden. */
void browser_show(struct browser *browser, const struct scene *scene);
/* Draws and obeys keys until the caller is needed. `fd` may be -1; it is not watched while a dialog
 * or an annotation is open. */
enum browser_event browser_run(struct browser *browser, int fd);
void browser_free(struct browser *browser);

#endif
