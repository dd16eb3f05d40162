#include "os/windows/command_line.h"

#include "base/text.h"
#include "os/windows/win32.h"

#define BLANKS " \t"

static void append_backslashes(struct buffer *text, size_t count) {
    while (count--)
        vec_push(text, '\\');
}

/* Backslashes are special only before a quote, and not at all in a program's name. */
static char *take_word(const char **line, bool is_program) {
    struct buffer word = {0};
    const char *next = *line;
    for (bool quoted = false; *next && (quoted || !strchr(BLANKS, *next));) {
        size_t backslashes = is_program ? 0 : strspn(next, "\\");
        next += backslashes;
        append_backslashes(&word, *next == '"' ? backslashes / 2 : backslashes);
        if (*next != '"') {
            if (!backslashes)
                vec_push(&word, (uint8_t)*next++);
        } else if (backslashes % 2 || (quoted && next[1] == '"' && !is_program)) {
            vec_push(&word, '"');
            next += backslashes % 2 ? 1 : 2;
        } else {
            quoted = !quoted;
            next++;
        }
    }
    *line = next + strspn(next, BLANKS);
    return buffer_text(&word);
}

static void split(const char *line, string_vec *words, text_vec *starts) {
    for (bool first = true; first || *line; first = false) {
        vec_push(starts, line);
        vec_push(words, take_word(&line, first));
    }
}

void command_line_words(string_vec *words) {
    char *line = utf8_from_wide(GetCommandLineW());
    text_vec starts = {0};
    split(line, words, &starts);
    vec_free(&starts);
    free(line);
}

void command_line_append(struct buffer *line, const char *word) {
    const char *quote = !*word || strpbrk(word, BLANKS "\"\n\v") ? "\"" : "";
    buffer_printf(line, "%s%s", line->count ? " " : "", quote);
    while (*word) {
        size_t backslashes = strspn(word, "\\");
        word += backslashes;
        bool before_quote = *word == '"' || (!*word && *quote);
        append_backslashes(line, before_quote ? 2 * backslashes + (*word == '"') : backslashes);
        if (*word)
            vec_push(line, (uint8_t)*word++);
    }
    buffer_append_text(line, quote);
}

static bool ends_in(const string_vec *own, const char *const *words, size_t count) {
    bool same = count && count < own->count;
    for (size_t i = 0; same && i < count; i++)
        same = text_equal(own->items[own->count - count + i], words[i]);
    return same;
}

void command_line_append_all(struct buffer *line, const char *const *words) {
    char *own_line = utf8_from_wide(GetCommandLineW());
    string_vec own = {0};
    text_vec starts = {0};
    split(own_line, &own, &starts);
    size_t count = 0;
    while (words[count])
        count++;
    if (ends_in(&own, words, count))
        buffer_printf(line, " %s", starts.items[own.count - count]);
    else
        while (*words)
            command_line_append(line, *words++);
    vec_free(&starts);
    string_vec_free(&own);
    free(own_line);
}
