#include "cli/options.h"

#include "base/text.h"

struct parser {
    const struct option_group *groups;
    void *settings;
    char **next;
};

struct match {
    const struct option *option;
    size_t offset; /* of its field in the settings */
};

static bool has_name(const struct option *option, const char *name, size_t length) {
    for (const char *next = option->names; next && *next; next += *next == '|') {
        size_t next_length = strcspn(next, "|");
        if (next_length == length && strncmp(next, name, length) == 0)
            return true;
        next += next_length;
    }
    return false;
}

/* By letter if one is given, else by name. */
static struct match find(const struct option_group *groups, char letter, const char *name,
                         size_t length) {
    for (const struct option_group *group = groups; group && group->options; group++)
        for (const struct option *option = group->options; option->set; option++)
            if (letter ? option->letter == letter : has_name(option, name, length))
                return (struct match){option, group->offset + option->offset};
    return (struct match){0};
}

const struct option *options_find(const struct option_group *groups, char letter,
                                  const char *names) {
    return find(groups, letter, names, letter ? 0 : strcspn(names, "|")).option;
}

static bool fail_unknown(const struct parser *parser, const char *name, struct error *error) {
    string_vec names = {0};
    for (const struct option_group *group = parser->groups; group && group->options; group++)
        for (const struct option *option = group->options; option->set; option++)
            if (option->names && option->set != option_refused)
                text_split(option->names, '|', &names);
    const char *nearest = text_nearest(name, (const char *const *)names.items, names.count);
    if (nearest)
        error_fill(error, 0, true, "unknown option --%s; did you mean --%s?", name, nearest);
    else
        error_fill(error, 0, true, "unknown option --%s", name);
    string_vec_free(&names);
    return false;
}

static bool apply(struct parser *parser, struct match match, const char *spelling,
                  const char *value, struct error *error) {
    const struct option *option = match.option;
    if (option->set == option_refused)
        return error_usage(error, "%s is not supported: %s", spelling, option->help);
    if (value && !option->value)
        return error_usage(error, "%s takes no value", spelling);
    if (!value && option->value) {
        const char *next = *parser->next;
        bool optional = option->value[0] == '[';
        if (!optional && !next)
            return error_usage(error, "%s needs a value (%s)", spelling, option->value);
        if (!optional || (next && *next != '-' && option->takes && option->takes(next)))
            value = *parser->next++;
    }
    return option->set((char *)parser->settings + match.offset, value, error) ||
           error_prefix(error, "%s", spelling);
}

static bool parse_long(struct parser *parser, const char *word, struct error *error) {
    size_t length = strcspn(word, "=");
    char *spelling = xstrndup(word, length);
    struct match match = find(parser->groups, 0, word + 2, length - 2);
    bool parsed = match.option ? apply(parser, match, spelling,
                                       word[length] ? word + length + 1 : NULL, error)
                               : fail_unknown(parser, spelling + 2, error);
    free(spelling);
    return parsed;
}

static bool parse_letters(struct parser *parser, const char *word, struct error *error) {
    if (strlen(word) > 3 && find(parser->groups, 0, word + 1, strlen(word + 1)).option)
        return error_usage(error, "unknown option %s; did you mean -%s?", word, word);
    for (const char *letter = word + 1; *letter; letter++) {
        const char spelling[] = {'-', *letter, '\0'};
        struct match match = find(parser->groups, *letter, NULL, 0);
        if (!match.option)
            return error_usage(error, "unknown option %s", spelling);
        bool takes_rest = match.option->value && letter[1];
        if (!apply(parser, match, spelling, takes_rest ? letter + 1 : NULL, error))
            return false;
        if (takes_rest)
            break;
    }
    return true;
}

bool options_parse(const struct option_group *groups, bool stop_at_operand, char **words,
                   void *settings, struct parsed_words *parsed, struct error *error) {
    struct parser parser = {groups, settings, words};
    bool options_ended = false;
    while (*parser.next) {
        const char *word = *parser.next++;
        if (options_ended || word[0] != '-' || !word[1]) {
            vec_push(&parsed->operands, word);
            options_ended |= stop_at_operand;
        } else if (text_equal(word, "--")) {
            options_ended = true;
        } else if (text_equal(word, "--help") || text_equal(word, "-h")) {
            parsed->wants_help = true;
        } else if (!(word[1] == '-' ? parse_long : parse_letters)(&parser, word, error)) {
            return false;
        }
    }
    vec_push(&parsed->operands, NULL);
    parsed->operands.count--;
    return true;
}
