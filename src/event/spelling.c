#include "event/spelling.h"

#include "base/text.h"

#include <ctype.h>

/* How much of the start is beyond the reach of terms and modifiers: a probe's file has slashes, and
 * its function may be named like a modifier. */
static size_t literal_length(const char *text) {
    size_t kind = strcspn(text, ":,/{}");
    if (text[kind] != ':')
        return 0;
    if (text_starts_with(text, "uprobe:") || text_starts_with(text, "uretprobe:")) {
        size_t file_end = kind + 1 + strcspn(text + kind + 1, ":");
        return file_end + (text[file_end] == ':');
    }
    return text_starts_with(text, "kprobe:") || text_starts_with(text, "kretprobe:") ? kind + 1 : 0;
}

static size_t base_length(const char *text, size_t literal) {
    bool is_breakpoint = text_starts_with(text, "mem:");
    size_t length = literal;
    /* A C++ function's parameters have commas. */
    for (int depth = 0; text[length]; length++) {
        char next = text[length];
        depth += (next == '(' || next == '<') - (next == ')' || next == '>');
        bool gives_size = is_breakpoint && isdigit((unsigned char)text[length + 1]);
        if (depth <= 0 && (strchr(",{}", next) || (next == '/' && !gives_size)))
            break;
    }
    return length;
}

static char *copy_trimmed(const char *text, size_t length) {
    while (length && isspace((unsigned char)*text))
        text++, length--;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return xstrndup(text, length);
}

static void split_off_modifiers(struct spelling *spelling, size_t literal) {
    char *colon = strrchr(spelling->base + MIN_OF(literal, strlen(spelling->base)), ':');
    bool found = colon && colon > spelling->base && colon[-1] != ':' &&
                 modifiers_are_valid(colon + 1, strlen(colon + 1));
    spelling->modifiers = xstrdup(found ? colon + 1 : "");
    if (found)
        *colon = '\0';
}

/* Steps over TERMS/[:]MODIFIERS. A term's value may be quoted, to hold commas and slashes. */
static bool take_terms(const char **text, struct spelling *spelling, struct error *error) {
    const char *next = *text, *start = next;
    for (bool quoted = false, ended = false; !ended; next++) {
        if (!*next)
            return error_usage(error, "the terms of '%s' lack their closing '/'", spelling->base);
        quoted ^= *next == '\'';
        if (quoted || (*next != ',' && *next != '/'))
            continue;
        if (next > start)
            vec_push(&spelling->terms, copy_trimmed(start, (size_t)(next - start)));
        start = next + 1;
        ended = *next == '/';
    }
    next += *next == ':';
    *text = next + strcspn(next, ",{}");
    char *modifiers = spelling->modifiers = copy_trimmed(next, (size_t)(*text - next));
    return !*modifiers || modifiers_are_valid(modifiers, strlen(modifiers)) ||
           modifiers_fail_invalid(modifiers, error);
}

bool spelling_take(const char **text, struct spelling *spelling, struct error *error) {
    const char *start = *text;
    size_t literal = literal_length(start), length = base_length(start, literal);
    *spelling = (struct spelling){.base = copy_trimmed(start, length)};
    spelling->has_terms = start[length] == '/';
    *text = start + length + spelling->has_terms;
    if (!*spelling->base)
        return error_usage(error, "an event's name is missing");
    if (!spelling->has_terms)
        split_off_modifiers(spelling, literal);
    else if (!take_terms(text, spelling, error))
        return false;
    spelling->text = copy_trimmed(start, (size_t)(*text - start));
    return true;
}

void spelling_free(struct spelling *spelling) {
    free(spelling->text);
    free(spelling->base);
    string_vec_free(&spelling->terms);
    free(spelling->modifiers);
}

bool raw_code_parse(const char *text, uint64_t *code) {
    if (*text != 'r')
        return false;
    const char *digits = text + (text_starts_with(text, "r0x") ? 3 : 1);
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    *code = strtoull(digits, NULL, 16);
    return length && length <= 16 && !digits[length];
}
