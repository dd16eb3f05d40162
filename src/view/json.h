/* Writes JSON as it goes. `key` is NULL for an element of an array, and for the outermost value. */
#ifndef PERCH_VIEW_JSON_H
#define PERCH_VIEW_JSON_H

#include "base/buffer.h"

#include <stdbool.h>
#include <stdio.h>

/* Begin with `struct json json = {out}`. Closing the outermost value writes and frees the rest. */
struct json {
    FILE *out;
    struct buffer pending;
    struct buffer levels;
    bool has_items;
};

/* Items of a flat container, and of all within it, share one line. */
enum json_layout { JSON_LINES, JSON_FLAT };

void json_open_object(struct json *json, const char *key, enum json_layout layout);
void json_open_array(struct json *json, const char *key, enum json_layout layout);
void json_close(struct json *json);

void json_string(struct json *json, const char *key, const char *text);
void json_integer(struct json *json, const char *key, uint64_t value);
/* With up to `decimals`; null unless it is finite. */
void json_number(struct json *json, const char *key, double value, int decimals);
void json_bool(struct json *json, const char *key, bool value);
/* `text` must be JSON already. */
void json_literal(struct json *json, const char *key, const char *text);

#endif
