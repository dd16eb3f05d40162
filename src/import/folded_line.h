/* One line of folded stacks: frames joined by ";", white space, and a count. */
#ifndef PERCH_IMPORT_FOLDED_LINE_H
#define PERCH_IMPORT_FOLDED_LINE_H

#include "base/buffer.h"
#include "base/error.h"

enum folded_line_kind { LINE_IGNORED, LINE_STACK, LINE_BAD };

struct folded_line {
    char *stack; /* within the text; "" for samples that have none */
    double count;
    bool has_second_count; /* the stack ends in what may be a count too */
};

/* Changes `text`. For LINE_BAD, the error says what is wrong. */
enum folded_line_kind folded_line_parse(struct buffer *text, struct folded_line *line,
                                        struct error *error);
/* `text` without the white space around it, of which the end is cut off in place. */
char *folded_trim(char *text);

#endif
