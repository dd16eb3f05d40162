/* A Windows program gets one string, and cuts it into words by itself. */
#ifndef PERCH_OS_WINDOWS_COMMAND_LINE_H
#define PERCH_OS_WINDOWS_COMMAND_LINE_H

#include "base/buffer.h"

/* Adds the words of perch's own command line, cut as Microsoft's C library does. */
void command_line_words(string_vec *words);
/* Appends a word, after a space unless it is the first, so that it is cut out as it is. */
void command_line_append(struct buffer *line, const char *word);
/* Likewise for words that end in NULL. If perch's own command line ends in them, they are appended
 * as the user wrote them, since not every program cuts by the same rules. */
void command_line_append_all(struct buffer *line, const char *const *words);

#endif
