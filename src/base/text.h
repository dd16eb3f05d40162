/* Small helpers for strings. */
#ifndef PERCH_BASE_TEXT_H
#define PERCH_BASE_TEXT_H

#include "base/buffer.h"

#include <stdbool.h>

static inline bool text_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

#ifdef _WIN32
#define PATH_SEPARATORS "/\\"
#else
#define PATH_SEPARATORS "/"
#endif

bool text_ends_with(const char *text, const char *suffix);
/* What follows the last separator. */
const char *path_basename(const char *path);
/* Adds the parts of `text` between separators, empty ones left out. */
void text_split(const char *text, char separator, string_vec *parts);
/* The whole of `text` as a number: decimal, or hexadecimal after 0x. */
bool text_to_u64(const char *text, uint64_t *value);
bool text_to_double(const char *text, double *value);
/* Edits (a swap of neighbours counts one) that turn one word into the other, for "did you mean". */
size_t text_distance(const char *a, const char *b);
/* The candidate that `word` is most likely a slip for, or NULL if none is near. */
const char *text_nearest(const char *word, const char *const *candidates, size_t count);

/* The length of the byte-order mark at `bytes`, which Windows puts before UTF-8 text; or 0. */
size_t utf8_mark_length(const void *bytes, size_t size);
/* The length of the valid UTF-8 character at `text`, with its code point; 0 for broken bytes. */
size_t utf8_decode(const char *text, uint32_t *code_point);
/* Appends `text` so that a terminal shows it and cannot be steered by it: control characters,
 * direction overrides and broken UTF-8 become \xNN. The result is valid UTF-8 on one line. */
void buffer_append_printable(struct buffer *buffer, const char *text);
void buffer_append_hex(struct buffer *buffer, const uint8_t *bytes, size_t size);

#endif
