/* Names from a profiled program, made safe for each kind of output. Every result is valid UTF-8;
 * bytes that are not become the text \xNN. For a terminal, see buffer_append_printable. */
#ifndef PERCH_VIEW_ESCAPE_H
#define PERCH_VIEW_ESCAPE_H

#include "base/buffer.h"

/* With its quotes. Also safe inside an HTML script element. */
void append_json_string(struct buffer *out, const char *text);
/* Quoted where needed. What a spreadsheet would run as a formula gets a leading apostrophe. */
void append_csv_field(struct buffer *out, const char *text);
/* For the content or a quoted attribute of an XML or HTML element. */
void append_xml_text(struct buffer *out, const char *text);
void append_base64(struct buffer *out, const uint8_t *bytes, size_t size);

/* The columns that printable text takes on a terminal. */
size_t text_width(const char *text);
/* Appends printable text in at most `width` columns, with an ellipsis for its middle if need be. */
void append_fitted(struct buffer *out, const char *text, size_t width);

#endif
