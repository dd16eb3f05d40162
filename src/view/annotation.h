/* Annotations as text and as JSON. */
#ifndef PERCH_VIEW_ANNOTATION_H
#define PERCH_VIEW_ANNOTATION_H

#include "annotate/annotation.h"
#include "view/json.h"
#include "view/page.h"

struct annotation_style {
    bool global_shares; /* lines show their share of the recording, not of the function */
    bool show_samples, show_bytes, full_paths;
    bool summary_only;
};

void print_annotation(const struct page *page, const struct analysis *analysis,
                      const struct selection *selection, const struct annotation *annotation,
                      const struct annotation_style *style);
/* As the next element of an array. */
void write_annotation_json(struct json *json, const struct analysis *analysis,
                           const struct selection *selection, const struct annotation *annotation,
                           const struct annotation_style *style);

/* Appends what a line says, without its shares and its number or address; not yet printable. */
void append_line_text(struct buffer *out, const struct annotation_line *line);

/* What a line's own cost is a share of. */
static inline const struct cost *annotation_base(const struct annotation *annotation,
                                                 const struct selection *selection,
                                                 const struct annotation_style *style) {
    return style->global_shares ? &selection->base : &annotation->self;
}

#endif
