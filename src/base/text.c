#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

const char *path_basename(const char *path) {
    for (const char *separator; (separator = strpbrk(path, PATH_SEPARATORS));)
        path = separator + 1;
    return path;
}

void text_split(const char *text, char separator, string_vec *parts) {
    const char separators[] = {separator, '\0'};
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        vec_push(parts, xstrndup(text, length));
        text += length;
    }
}

bool text_to_u64(const char *text, uint64_t *value) {
    if (!isdigit((unsigned char)*text))
        return false;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, text_starts_with(text, "0x") ? 16 : 10);
    return !errno && !*end;
}

bool text_to_double(const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end && isfinite(*value);
}

size_t text_distance(const char *a, const char *b) {
    size_t a_length = strlen(a), width = strlen(b) + 1;
    size_t *rows = xcalloc(3 * width, sizeof *rows);
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows + i % 3 * width;
        const size_t *above = rows + (i + 2) % 3 * width, *two_above = rows + (i + 1) % 3 * width;
        for (size_t j = 0; j < width; j++) {
            if (!i || !j) {
                row[j] = i + j;
                continue;
            }
            size_t inserted = MIN_OF(above[j], row[j - 1]) + 1;
            size_t replaced = above[j - 1] + (a[i - 1] != b[j - 1]);
            row[j] = MIN_OF(inserted, replaced);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN_OF(row[j], two_above[j - 2] + 1);
        }
    }
    size_t distance = rows[a_length % 3 * width + width - 1];
    free(rows);
    return distance;
}

const char *text_nearest(const char *word, const char *const *candidates, size_t count) {
    const char *nearest = NULL;
    size_t least = strlen(word) / 3 + 2;
    for (size_t i = 0; i < count; i++) {
        bool abbreviated = strlen(word) > 2 && text_starts_with(candidates[i], word);
        size_t distance = abbreviated ? 1 : text_distance(word, candidates[i]);
        if (distance < least) {
            least = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}

size_t utf8_mark_length(const void *bytes, size_t size) {
    static const uint8_t mark[] = {0xef, 0xbb, 0xbf};
    return size >= sizeof mark && memcmp(bytes, mark, sizeof mark) == 0 ? sizeof mark : 0;
}

size_t utf8_decode(const char *text, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    *code_point = value;
    bool surrogate = value >= 0xd800 && value < 0xe000;
    return value < smallest[length] || value > 0x10ffff || surrogate ? 0 : length;
}

static bool is_printable(uint32_t code) {
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !control && !reorders && code != 0xfffe && code != 0xffff;
}

void buffer_append_printable(struct buffer *buffer, const char *text) {
    while (*text) {
        const char *run = text;
        uint32_t code;
        for (size_t length; (length = utf8_decode(text, &code)) && is_printable(code);)
            text += length;
        buffer_append(buffer, run, (size_t)(text - run));
        if (*text)
            buffer_printf(buffer, "\\x%02x", (unsigned char)*text++);
    }
}

void buffer_append_hex(struct buffer *buffer, const uint8_t *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        vec_push(buffer, (uint8_t)digits[bytes[i] >> 4]);
        vec_push(buffer, (uint8_t)digits[bytes[i] & 15]);
    }
}
