#include "analysis/short_name.h"

#include "base/text.h"

enum {
    LONGEST_KEPT_ARGUMENTS = 20,
    RUST_HASH_DIGITS = 16,
    RUST_NESTING_LIMIT = 4,
    QUOTE_NESTING_LIMIT = 8
};

#define ANONYMOUS "(anonymous namespace)"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

struct shortener {
    const char *start, *next, *end;
    struct buffer *out;
    size_t name_start;     /* in `out`: where the return type would begin */
    size_t after_space;    /* in `out`: where it would end */
    bool past_return_type; /* spaces belong to the name from here on */
    int rust_nesting;      /* within "<Type as Trait>" */
    int quotes;            /* within Microsoft's */
};

static bool is_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || (unsigned char)c >= 0x80;
}

static bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

static bool lies_at(const char *at, const char *end, const char *text) {
    size_t length = strlen(text);
    return (size_t)(end - at) >= length && memcmp(at, text, length) == 0;
}

static bool sees(const struct shortener *s, const char *text) {
    return lies_at(s->next, s->end, text);
}

static bool skip(struct shortener *s, const char *text) {
    bool seen = sees(s, text);
    s->next += seen ? strlen(text) : 0;
    return seen;
}

static char previous(const struct shortener *s) {
    return s->next > s->start ? s->next[-1] : '\0';
}

static void copy_to(struct shortener *s, const char *until) {
    buffer_append(s->out, s->next, (size_t)(until - s->next));
    s->next = until;
}

static const char *word_end(const struct shortener *s, const char *at) {
    while (at < s->end && is_word(*at))
        at++;
    return at;
}

/* The end of "operator<<" or the like at `at`, or NULL if there is none. */
static const char *operator_end(const struct shortener *s, const char *at) {
    static const char *const signs[] = {"()", "[]", "<=>", "<<=", ">>=", "->*", "<<", ">>",
                                        "<=", ">=", "->",  "&&",  "||",  "++",  "--", "\"\""};
    if (*at != 'o' || !lies_at(at, s->end, "operator") || (at > s->start && is_word(at[-1])))
        return NULL;
    at += strlen("operator");
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (lies_at(at, s->end, signs[i]))
            return at + strlen(signs[i]);
    if (at < s->end && is_one_of(*at, "+-*/%^&|~!=<>,"))
        return at + 1 + lies_at(at + 1, s->end, "=");
    return lies_at(at, s->end, " ") ? at : NULL;
}

/* The end of what looks like angles at `at` but is not, or NULL: an operator's name, "->", or a
 * comparison or shift between parentheses. Demanglers put a lone ">" in parentheses of its own. */
static const char *false_angles_end(const struct shortener *s, const char *at) {
    static const char *const signs[] = {"<(", "<=(", ">=(", "<<(", ">>("};
    for (size_t i = 0; at > s->start && at[-1] == ')' && i < COUNT_OF(signs); i++)
        if (lies_at(at, s->end, signs[i]))
            return at + strlen(signs[i]) - 1;
    return lies_at(at, s->end, "->") ? at + 2 : operator_end(s, at);
}

/* What follows the bracket that closes the one at `at`, or NULL. Angles count only outside other
 * brackets, where they cannot be comparisons. */
static const char *group_end(const struct shortener *s, const char *at) {
    size_t brackets = 0, angles = 0;
    while (at < s->end) {
        if (is_word(*at) && *at != 'o') {
            at = word_end(s, at);
            continue;
        }
        const char *after = brackets || angles ? false_angles_end(s, at) : NULL;
        if (after) {
            at = after;
            continue;
        }
        char c = *at++;
        if (c == '(' || c == '[' || c == '{')
            brackets++;
        else if ((c == ')' || c == ']' || c == '}') && brackets-- == 0)
            return NULL;
        else if (!brackets)
            angles += (c == '<') - (c == '>');
        if (!brackets && !angles)
            return at;
    }
    return NULL;
}

static bool shorten(struct shortener *s);

static bool shorten_part(const struct shortener *s, const char *start, const char *end) {
    struct shortener part = {
        start, start, end, s->out, .past_return_type = true, .rust_nesting = s->rust_nesting + 1};
    return shorten(&part);
}

static void take_arguments(struct shortener *s, const char *end, const char *elided) {
    size_t before = s->out->count;
    bool nested = s->rust_nesting >= RUST_NESTING_LIMIT;
    bool may_hold_hash = memchr(s->next + 1, '[', (size_t)(end - s->next - 1));
    vec_push(s->out, (uint8_t)*s->next);
    if (!may_hold_hash || nested || !shorten_part(s, s->next + 1, end - 1)) {
        s->out->count = before + 1;
        buffer_append(s->out, s->next + 1, (size_t)(end - s->next - 2));
    }
    vec_push(s->out, (uint8_t)end[-1]);
    if (s->out->count - before - 2 > LONGEST_KEPT_ARGUMENTS) {
        s->out->count = before;
        buffer_append_text(s->out, elided);
    }
    s->next = end;
}

static bool take_angles(struct shortener *s, const char *end) {
    if (sees(s, "<lambda_")) {
        copy_to(s, end);
        return true;
    }
    bool names_a_type = s->next == s->start || sees(s, "<impl ");
    if (!names_a_type || s->rust_nesting >= RUST_NESTING_LIMIT) {
        take_arguments(s, end, "<...>");
        return true;
    }
    buffer_append_text(s->out, "<");
    bool shortened = lies_at(end, s->end, "::") && shorten_part(s, s->next + 1, end - 1);
    buffer_append_text(s->out, ">");
    s->next = end;
    return shortened;
}

static bool take_parameters(struct shortener *s, const char *end) {
    if (s->after_space > s->name_start) {
        vec_remove(s->out, s->name_start, s->after_space - s->name_start);
        s->after_space = 0;
    }
    s->past_return_type = true;
    s->next = end;
    while (skip(s, " const") || skip(s, " volatile") || skip(s, " restrict") || skip(s, " &&") ||
           skip(s, " &") || skip(s, " noexcept") || skip(s, " __ptr64") || skip(s, "const") ||
           skip(s, "volatile") || skip(s, "&") || (s->next + 1 == s->end && skip(s, " ")))
        continue;
    return s->next == s->end || sees(s, "::") || sees(s, "@");
}

static bool follows_quote(const struct shortener *s) {
    return s->next - s->start >= 2 && s->next[-2] == '\'';
}

static bool take_parentheses(struct shortener *s, const char *end) {
    bool returns_function = previous(s) == ' ' && (sees(s, "(*") || sees(s, "(&")) &&
                            end[-2] == ')' && !s->past_return_type;
    if (returns_function) {
        s->out->count = s->name_start;
        s->after_space = 0;
        s->next += 2;
        s->end = end - 1;
    } else if (sees(s, ANONYMOUS) || s->rust_nesting ||
               (is_one_of(previous(s), " .") && !follows_quote(s))) {
        copy_to(s, end);
    } else {
        return s->next > s->start && take_parameters(s, end);
    }
    return true;
}

static void take_braces(struct shortener *s, const char *end) {
    const char *parameters_end =
        sees(s, "{lambda(") ? group_end(s, s->next + strlen("{lambda")) : NULL;
    if (parameters_end && parameters_end < end) {
        buffer_append_text(s->out, "{lambda");
        s->next = parameters_end;
    }
    copy_to(s, end);
}

static void take_square_brackets(struct shortener *s, const char *end) {
    size_t length = (size_t)(end - s->next - 2);
    bool is_crate_hash =
        length >= 8 && strspn(s->next + 1, HEX_DIGITS) == length && lies_at(end, s->end, "::");
    if (is_crate_hash || sees(s, "[abi:"))
        s->next = end;
    else if (sees(s, "[go.shape."))
        take_arguments(s, end, "[...]");
    else
        copy_to(s, end);
}

static bool take_group(struct shortener *s) {
    const char *end = group_end(s, s->next);
    if (!end)
        return false;
    if (*s->next == '<')
        return take_angles(s, end);
    if (*s->next == '(')
        return take_parentheses(s, end);
    (*s->next == '{' ? take_braces : take_square_brackets)(s, end);
    return true;
}

/* Microsoft's quotes open with a backtick, or after a space, as in "`initializer for 'x''". */
static const char *quote_end(const struct shortener *s) {
    size_t depth = 0;
    for (const char *at = s->next; at < s->end; at++) {
        if (*at == '`' || (*at == '\'' && at[-1] == ' ' && at + 1 < s->end && is_word(at[1])))
            depth++;
        else if (*at == '\'' && --depth == 0)
            return at + 1;
    }
    return NULL;
}

/* They hold the compiler's own words, a function that encloses the name, or the number of a block.
 */
static bool take_quoted(struct shortener *s) {
    const char *start = s->next + 1, *end = quote_end(s);
    if (!end)
        return false;
    if (!lies_at(end, s->end, "::") || sees(s, "`anonymous ") || sees(s, "`dynamic ")) {
        copy_to(s, end);
        s->next += sees(s, " (");
        return true;
    }
    if (start + strspn(start, DIGITS) == end - 1) {
        s->next = end + 2;
        return true;
    }
    struct shortener function = {start,  start,         end - 1,
                                 s->out, s->out->count, .quotes = s->quotes + 1};
    s->next = end;
    return s->quotes < QUOTE_NESTING_LIMIT && shorten(&function);
}

static void take_operator(struct shortener *s, const char *end) {
    copy_to(s, end);
    s->past_return_type = true;
    if (sees(s, " <"))
        copy_to(s, end + 1);
}

static bool sees_rust_hash(const struct shortener *s) {
    return s->end - s->next == 3 + RUST_HASH_DIGITS && sees(s, "::h") &&
           strspn(s->next + 3, HEX_DIGITS) >= RUST_HASH_DIGITS;
}

/* False if the text is not a name of a known form. */
static bool shorten(struct shortener *s) {
    while (s->next < s->end && !sees_rust_hash(s)) {
        char c = *s->next;
        const char *after_operator = operator_end(s, s->next);
        if (after_operator) {
            take_operator(s, after_operator);
        } else if (is_word(c)) {
            copy_to(s, word_end(s, s->next));
        } else if (is_one_of(c, "<([{")) {
            if (!take_group(s))
                return false;
        } else if (c == '`' && !s->rust_nesting) {
            if (!take_quoted(s))
                return false;
        } else if (is_one_of(c, s->rust_nesting ? ":&*+-> ,;'=!" : ":.~*& /@'-")) {
            copy_to(s, s->next + 1);
            if (c == ' ' && !s->past_return_type)
                s->after_space = s->out->count;
        } else {
            return false;
        }
    }
    return true;
}

static void take_special_prefix(struct shortener *s) {
    static const char *const prefixes[] = {"non-virtual thunk to ",
                                           "virtual thunk to ",
                                           "covariant return thunk to ",
                                           "transaction clone for ",
                                           "TLS init function for ",
                                           "TLS wrapper function for ",
                                           "[thunk]:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (*s->next == *prefixes[i] && sees(s, prefixes[i]))
            copy_to(s, s->next + strlen(prefixes[i]));
    s->name_start = s->out->count;
}

void append_short_name(struct buffer *out, const char *name, size_t length) {
    size_t before = out->count;
    struct shortener s = {name, name, name + length, out};
    take_special_prefix(&s);
    bool begins_well = s.next > name || is_word(*name) || is_one_of(*name, "<(~`");
    if (!begins_well || !shorten(&s) || out->count == before) {
        out->count = before;
        buffer_append(out, name, length);
    }
}

/* Whether `suffix` is a series such as ".isra.0.cold". */
static bool is_clone_suffix(const char *suffix) {
    static const char *const words[] = {".cold",     ".part",        ".isra",  ".constprop",
                                        ".lto_priv", ".localalias",  ".llvm",  ".__uniq",
                                        ".clone",    ".specialized", ".__part"};
    while (*suffix) {
        size_t i = 0;
        while (i < COUNT_OF(words) && !text_starts_with(suffix, words[i]))
            i++;
        if (i == COUNT_OF(words))
            return false;
        suffix += strlen(words[i]);
        while (*suffix == '.' && is_one_of(suffix[1], DIGITS))
            suffix += 1 + strspn(suffix + 1, DIGITS "ABCDEF");
    }
    return true;
}

size_t length_without_clone_suffix(const char *name) {
    enum { LONGEST_SUFFIX = 128 };
    const char *clone = strstr(name, " [clone .");
    size_t length = strlen(name);
    if (clone && clone > name)
        return (size_t)(clone - name);
    for (size_t i = length > LONGEST_SUFFIX ? length - LONGEST_SUFFIX : 1; i < length; i++)
        if (name[i] == '.' && is_clone_suffix(name + i))
            return i;
    return length;
}
