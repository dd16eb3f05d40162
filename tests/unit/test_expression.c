/* The regular expressions of Windows, held against the C library's. */
#include "analysis/expression.h"
#include "base/buffer.h"
#include "unit.h"

#include <regex.h>

static char *random_text(struct buffer *text, const char *const *parts, size_t count,
                         uint64_t *seed) {
    text->count = 0;
    for (uint64_t length = next_random(seed) % 7; length--;)
        buffer_append_text(text, parts[next_random(seed) % count]);
    return buffer_text(text);
}

static void compare(const char *source, uint64_t *seed, size_t *matches) {
    static const char *const letters[] = {"a", "b", "c", "_", " ", "1", "]", ")", "\xc3\xa4"};
    regex_t theirs;
    struct expression *ours = expression_compile(source, NULL);
    bool is_valid = regcomp(&theirs, source, REG_EXTENDED | REG_NOSUB) == 0;
    if (is_valid != (ours != NULL))
        fail_msg("'%s' is %s", source, is_valid ? "valid" : "not valid");
    struct buffer text = {0};
    for (int i = 0; is_valid && i < 20; i++) {
        const char *subject = random_text(&text, letters, COUNT_OF(letters), seed);
        bool expected = regexec(&theirs, subject, 0, NULL, 0) == 0;
        if (expression_matches(ours, subject) != expected)
            fail_msg("'%s' on '%s' should give %d", source, subject, expected);
        *matches += expected;
    }
    if (is_valid)
        regfree(&theirs);
    vec_free(&text);
    expression_free(ours);
}

static void it_agrees_with_the_c_library(void **state) {
    static const char *const parts[] = {
        "a",   "b",     "ab",   ".",     "*",     "+",      "?",   "|",   "(a|bc)", "(b*)",
        "{2}", "{1,2}", "{2,}", "[a-c]", "[^a ]", "[]b-]",  "\\w", "\\S", "\\)",    "[[:digit:]_]",
        "^",   "$",     "\\b",  "\\<",   "\\>",   "((a)c|)"};
    uint64_t seed = 1;
    size_t matches = 0;
    struct buffer source = {0};
    for (int i = 0; i < 5000; i++)
        compare(random_text(&source, parts, COUNT_OF(parts), &seed), &seed, &matches);
    vec_free(&source);
    assert_in_range(matches, 5000, 80000);
}

static void bad_ones_are_refused(void **state) {
    static const char *const sources[] = {"(a",    "[a",     "a\\",      "a{2,1}",       "a{",
                                          "[z-a]", "(a)\\1", "[[:no:]]", "(a{999}){999}"};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        assert_null(expression_compile(sources[i], NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_the_c_library),
        cmocka_unit_test(bad_ones_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
