#include "import/folded_line.h"

#include "base/text.h"
#include "profile/format.h"

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0"
/* Whole numbers are exact in a double up to here. */
#define COUNT_LIMIT 9e15

/* The size of the white space that ends at `end`: one character of it, or 0. */
static size_t space_before(const char *start, const char *end) {
    if (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        return 1;
    return end - start >= 2 && !memcmp(end - 2, NO_BREAK_SPACE, 2) ? 2 : 0;
}

char *folded_trim(char *text) {
    char *end = text + strlen(text);
    for (size_t size; (size = space_before(text, end));)
        end -= size;
    *end = '\0';
    return text + strspn(text, " \t");
}

static char *last_word(char *text) {
    char *word = text + strlen(text);
    while (word > text && !space_before(text, word))
        word--;
    return word;
}

/* Digits, with a fraction or an exponent if need be. */
static bool parse_count(const char *word, double *count) {
    return strspn(word, DIGITS) && !word[strspn(word, DIGITS ".eE+-")] &&
           text_to_double(word, count);
}

static size_t count_frames(const char *stack) {
    size_t count = 1;
    while ((stack = strchr(stack, ';')) && *++stack)
        count++;
    return count;
}

static bool split(char *text, bool is_indented, struct folded_line *line, struct error *error) {
    char *word = last_word(text);
    if (word == text && !(is_indented && parse_count(word, &line->count)))
        return error_set(error, "'%.60s' does not end in a space and a count", text);
    if (!parse_count(word, &line->count))
        return error_set(error, "it ends in '%.60s', which is not a count such as 12 or 0.5", word);
    if (line->count > COUNT_LIMIT)
        return error_set(error, "the count %.60s is too large", word);
    *word = '\0';
    line->stack = folded_trim(text);
    double unused;
    word = last_word(line->stack);
    line->has_second_count = word != line->stack && parse_count(word, &unused);
    return count_frames(line->stack) < STACK_DEPTH_LIMIT ||
           error_set(error, "the stack has %d frames or more", STACK_DEPTH_LIMIT);
}

enum folded_line_kind folded_line_parse(struct buffer *text, struct folded_line *line,
                                        struct error *error) {
    char *whole = buffer_text(text);
    if (strlen(whole) != text->count) {
        error_fill(error, 0, false, "it holds a NUL byte");
        return LINE_BAD;
    }
    char *trimmed = folded_trim(whole);
    if (!*trimmed || *trimmed == '#')
        return LINE_IGNORED;
    return split(trimmed, trimmed != whole, line, error) ? LINE_STACK : LINE_BAD;
}
