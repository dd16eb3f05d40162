#include "view/trace_format.h"

#include "base/text.h"

#define DIGITS "0123456789"

enum { WIDTH_DIGITS = 3 };

/* `text` follows a per cent sign. */
static bool has_small_width(const char *text) {
    const char *end = text + strspn(text, DIGITS "#+-.* hlLzZ");
    for (; text < end; text++)
        if (*text == '*' || strspn(text, DIGITS) > WIDTH_DIGITS)
            return false;
    return true;
}

static bool is_positive_number(const char *text) {
    text += strspn(text, " ");
    return *text >= '1' && *text <= '9';
}

bool trace_format_is_tame(const char *format) {
    const char *next = strstr(format, "print fmt");
    if (!next || strstr(next, "__print_hex") || strstr(next, "__print_array"))
        return false;
    for (char quote = 0; *next; next++) {
        if (quote && *next == '\\' && next[1] && next[1] != '%')
            next++;
        else if (quote ? *next == quote : *next == '"' || *next == '\'')
            quote = (char)(quote ? 0 : *next);
        else if (quote ? *next == '%' && !has_small_width(next + 1)
                       : (*next == '/' || *next == '%') && !is_positive_number(next + 1))
            return false;
    }
    return true;
}
