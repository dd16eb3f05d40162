#include "view/escape.h"

#include "base/text.h"

static bool needs_json_escape(uint32_t c) {
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == '<' || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

void append_json_string(struct buffer *out, const char *text) {
    vec_push(out, '"');
    while (*text) {
        uint32_t c = 0;
        size_t length = utf8_decode(text, &c);
        /* A lone "<" is harmless, and common in names; these two forms can end a script. */
        bool harmless = c == '<' && text[1] != '/' && text[1] != '!';
        if (!length)
            buffer_printf(out, "\\\\x%02x", (unsigned char)*text);
        else if (c == '"' || c == '\\')
            buffer_printf(out, "\\%c", *text);
        else if (needs_json_escape(c) && !harmless)
            buffer_printf(out, "\\u%04x", c);
        else
            buffer_append(out, text, length);
        text += length ? length : 1;
    }
    vec_push(out, '"');
}

void append_csv_field(struct buffer *out, const char *text) {
    struct buffer printable = {0};
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        vec_push(&printable, '\'');
    buffer_append_printable(&printable, text);
    const char *quote = strpbrk(buffer_text(&printable), "\",;") ? "\"" : "";
    buffer_append_text(out, quote);
    vec_each (byte, &printable) {
        if (*byte == '"')
            vec_push(out, '"');
        vec_push(out, *byte);
    }
    buffer_append_text(out, quote);
    vec_free(&printable);
}

void append_xml_text(struct buffer *out, const char *text) {
    struct buffer printable = {0};
    buffer_append_printable(&printable, text);
    for (const char *next = buffer_text(&printable); *next;) {
        uint32_t c = 0;
        size_t length = MAX_OF(utf8_decode(next, &c), 1);
        if (c == '<' || c == '>' || c == '&' || c == '"')
            buffer_append_text(out, c == '<'   ? "&lt;"
                                    : c == '>' ? "&gt;"
                                    : c == '&' ? "&amp;"
                                               : "&quot;");
        else if (c == '\'')
            buffer_append_text(out, "&#39;");
        else if (c == 0xfffe || c == 0xffff) /* XML has no way to hold these */
            buffer_append_text(out, "&#xfffd;");
        else
            buffer_append(out, next, length);
        next += length;
    }
    vec_free(&printable);
}

/* The main blocks of combining and of wide characters; the locale is not asked. */
static size_t character_width(uint32_t c) {
    static const struct {
        uint32_t first, last, width;
    } blocks[] = {
        {0x300, 0x36f, 0},   {0x1100, 0x115f, 2}, {0x200b, 0x200d, 0},   {0x2e80, 0xa4cf, 2},
        {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2}, {0xfe00, 0xfe0f, 0},   {0xfe30, 0xfe6f, 2},
        {0xff00, 0xff60, 2}, {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2},
    };
    for (size_t i = 0; i < COUNT_OF(blocks) && c >= blocks[i].first; i++)
        if (c <= blocks[i].last)
            return blocks[i].width;
    return 1;
}

/* Steps over as many characters as fit in `*room`, and takes their width from it. */
static const char *advance(const char *text, size_t *room) {
    while (*text) {
        uint32_t c = 0;
        size_t length = MAX_OF(utf8_decode(text, &c), 1);
        if (character_width(c) > *room)
            break;
        *room -= character_width(c);
        text += length;
    }
    return text;
}

size_t text_width(const char *text) {
    size_t room = SIZE_MAX;
    advance(text, &room);
    return SIZE_MAX - room;
}

void append_fitted(struct buffer *out, const char *text, size_t width) {
    size_t whole = text_width(text);
    if (whole <= width) {
        buffer_append_text(out, text);
    } else if (width) {
        /* The end of a name says more than its start. */
        size_t head = (width - 1) / 3, skipped = whole - (width - 1 - head);
        buffer_append(out, text, (size_t)(advance(text, &head) - text));
        buffer_append_text(out, "…");
        const char *tail = advance(text, &skipped);
        size_t wide = 2;
        buffer_append_text(out, skipped ? advance(tail, &wide) : tail);
    }
}

void append_base64(struct buffer *out, const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    vec_reserve(out, out->count + (size + 2) / 3 * 4);
    for (size_t at = 0; at < size; at += 3) {
        size_t left = size - at;
        uint32_t group = (uint32_t)bytes[at] << 16 | (left > 1 ? (uint32_t)bytes[at + 1] << 8 : 0) |
                         (left > 2 ? bytes[at + 2] : 0);
        for (size_t i = 0; i < 4; i++)
            out->items[out->count++] = i <= left ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
}
