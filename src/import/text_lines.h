/* The lines of a text file as UTF-8, however it was saved: UTF-8 or UTF-16 of either byte order,
 * with or without a byte-order mark, with LF, CRLF or CR. */
#ifndef PERCH_IMPORT_TEXT_LINES_H
#define PERCH_IMPORT_TEXT_LINES_H

#include "base/buffer.h"
#include "base/cursor.h"

#include <stdio.h>

enum text_encoding { TEXT_NONE, TEXT_UTF8, TEXT_UTF16_LITTLE, TEXT_UTF16_BIG };

/* TEXT_NONE if the file that begins with `head` is not text. */
enum text_encoding text_encoding_of(struct cursor head);

struct text_lines {
    struct buffer line; /* without its end; it may hold NULs */
    uint64_t number;    /* of `line`, from 1 */

    FILE *file;
    enum text_encoding encoding;
    uint8_t block[1 << 14];
    struct cursor unread;
    bool after_return;
};

/* Begins at the start of `file`. The caller frees `line`. */
void text_lines_begin(struct text_lines *lines, FILE *file);
/* False at the end, and on an error, which ferror tells. */
bool text_lines_next(struct text_lines *lines);

#endif
