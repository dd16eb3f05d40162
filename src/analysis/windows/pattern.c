#include "analysis/pattern.h"

#include "analysis/expression.h"
#include "base/text.h"

struct pattern {
    struct expression *compiled;
    char *source;
};

struct pattern *pattern_new(const char *expression, struct error *error) {
    struct error reason;
    struct expression *compiled = expression_compile(expression, &reason);
    if (compiled)
        return xmemdup(&(struct pattern){compiled, xstrdup(expression)}, sizeof(struct pattern));
    error_fill(error, 0, true, "'%s' is not a regular expression: %s", expression, reason.message);
    return NULL;
}

bool pattern_matches(const struct pattern *pattern, const char *text) {
    return text_equal(pattern->source, text) || expression_matches(pattern->compiled, text);
}

void pattern_free(struct pattern *pattern) {
    if (!pattern)
        return;
    expression_free(pattern->compiled);
    free(pattern->source);
    free(pattern);
}
