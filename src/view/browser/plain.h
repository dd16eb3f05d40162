/* What a live view shows as plain text. */
#ifndef PERCH_VIEW_BROWSER_PLAIN_H
#define PERCH_VIEW_BROWSER_PLAIN_H

#include "view/browser/browser.h"

/* Prints one refresh on standard output, with a table for each event. With `in_place`, it takes the
 * place of the one before on a terminal. */
void print_live_text(const struct scene *scene, struct browser_options *options, bool in_place);

/* Appends what a program wrote for a terminal, without its colours and its overwritten lines. */
void append_terminal_output(struct buffer *out, const struct buffer *output);

#endif
