#include "analysis/pattern.h"

#include "base/text.h"

#include <regex.h>

struct pattern {
    regex_t compiled;
    char *expression;
};

struct pattern *pattern_new(const char *expression, struct error *error) {
    struct pattern *pattern = xcalloc(1, sizeof *pattern);
    int status = regcomp(&pattern->compiled, expression, REG_EXTENDED | REG_NOSUB);
    if (status != 0) {
        char reason[128];
        regerror(status, &pattern->compiled, reason, sizeof reason);
        error_fill(error, 0, true, "'%s' is not a regular expression: %s", expression, reason);
        free(pattern);
        return NULL;
    }
    pattern->expression = xstrdup(expression);
    return pattern;
}

bool pattern_matches(const struct pattern *pattern, const char *text) {
    return text_equal(pattern->expression, text) ||
           regexec(&pattern->compiled, text, 0, NULL, 0) == 0;
}

void pattern_free(struct pattern *pattern) {
    if (!pattern)
        return;
    regfree(&pattern->compiled);
    free(pattern->expression);
    free(pattern);
}
