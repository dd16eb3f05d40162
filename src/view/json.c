#include "view/json.h"

#include "view/escape.h"
#include "view/number.h"

#include <math.h>

enum { LEVEL_ARRAY = 1 << 0, LEVEL_FLAT = 1 << 1, WRITE_SIZE = 1 << 16 };

static void write_pending(struct json *json) {
    fwrite(json->pending.items, 1, json->pending.count, json->out);
    json->pending.count = 0;
}

static bool is_flat(const struct json *json) {
    return json->levels.count && vec_last(&json->levels) & LEVEL_FLAT;
}

static void break_line(struct json *json) {
    buffer_printf(&json->pending, "\n%*s", 2 * (int)json->levels.count, "");
}

static void begin_item(struct json *json, const char *key) {
    if (json->pending.count > WRITE_SIZE)
        write_pending(json);
    if (json->has_items)
        buffer_append_text(&json->pending, is_flat(json) && key ? ", " : ",");
    if (json->levels.count && !is_flat(json))
        break_line(json);
    if (key) {
        append_json_string(&json->pending, key);
        buffer_append_text(&json->pending, ": ");
    }
    json->has_items = true;
}

static void open_container(struct json *json, const char *key, enum json_layout layout,
                           uint8_t level) {
    begin_item(json, key);
    level |= layout == JSON_FLAT || is_flat(json) ? LEVEL_FLAT : 0;
    vec_push(&json->pending, level & LEVEL_ARRAY ? '[' : '{');
    vec_push(&json->levels, level);
    json->has_items = false;
}

void json_open_object(struct json *json, const char *key, enum json_layout layout) {
    open_container(json, key, layout, 0);
}

void json_open_array(struct json *json, const char *key, enum json_layout layout) {
    open_container(json, key, layout, LEVEL_ARRAY);
}

void json_close(struct json *json) {
    uint8_t level = json->levels.items[--json->levels.count];
    if (json->has_items && !(level & LEVEL_FLAT))
        break_line(json);
    vec_push(&json->pending, level & LEVEL_ARRAY ? ']' : '}');
    json->has_items = true;
    if (json->levels.count)
        return;
    vec_push(&json->pending, '\n');
    write_pending(json);
    vec_free(&json->pending);
    vec_free(&json->levels);
}

void json_string(struct json *json, const char *key, const char *text) {
    begin_item(json, key);
    append_json_string(&json->pending, text);
}

void json_integer(struct json *json, const char *key, uint64_t value) {
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    begin_item(json, key);
    buffer_append(&json->pending, first, (size_t)(digits + sizeof digits - first));
}

void json_number(struct json *json, const char *key, double value, int decimals) {
    struct number_text number = format_decimal(value, decimals);
    json_literal(json, key, isfinite(value) ? number.text : "null");
}

void json_bool(struct json *json, const char *key, bool value) {
    json_literal(json, key, value ? "true" : "false");
}

void json_literal(struct json *json, const char *key, const char *text) {
    begin_item(json, key);
    buffer_append_text(&json->pending, text);
}
