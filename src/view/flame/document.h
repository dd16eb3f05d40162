/* What both kinds of page are made of: the files of web/ around the data. A writer begins a
 * document, adds members of its own to `json`, and ends it. web/data.js lists the members. */
#ifndef PERCH_VIEW_FLAME_DOCUMENT_H
#define PERCH_VIEW_FLAME_DOCUMENT_H

#include "view/flame/columns.h"
#include "view/flame/flame.h"
#include "view/json.h"

/* Made by cmake/embed.cmake. */
extern const unsigned char flame_page_markup[], flame_page_style[], flame_page_script[];

/* Frees `sentences`: a headline, then caveats. */
void flame_document_begin(struct json *json, const char *title, string_vec *sentences,
                          const struct profile_event *event);
/* `options` may be NULL. */
void flame_document_end(struct json *json, const struct flame_graph *graph,
                        flame_entry_vec *entries, uint64_t period,
                        const struct flame_options *options);

/* The one that was asked for, or else the recorded command. */
const char *flame_title(const struct profile *profile, const char *wanted);
/* Adds the headline, then the caveats and notes. */
void flame_sentences(const struct analysis *analysis, const struct selection *selection,
                     string_vec *sentences);
/* Like json_string, with control characters made visible. */
void flame_json_text(struct json *json, const char *key, const char *text);

#endif
