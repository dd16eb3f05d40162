#include "analysis/expression_code.h"

/* All paths through the code advance together, a byte at a time. */
struct matcher {
    const struct expression *expression;
    const uint8_t *text;
    size_t position;
    size_t *visited; /* for each operation, the last position + 1 at which a path was there */
    u32_vec pending, waiting;
};

static bool anchor_holds(const struct matcher *matcher, char anchor) {
    const uint8_t *here = matcher->text + matcher->position;
    bool word_before = matcher->position && is_word_byte(here[-1]),
         word_after = is_word_byte(*here);
    switch (anchor) {
    case '^':
        return !matcher->position;
    case '$':
        return !*here;
    case '<':
        return !word_before && word_after;
    case '>':
        return word_before && !word_after;
    default:
        return (word_before != word_after) == (anchor == 'b');
    }
}

/* Follows the pending paths until each wants a byte. True if one gets to the end. */
static bool follow(struct matcher *matcher) {
    while (matcher->pending.count) {
        uint32_t at = matcher->pending.items[--matcher->pending.count];
        if (at == matcher->expression->code.count)
            return true;
        if (matcher->visited[at] == matcher->position + 1)
            continue;
        matcher->visited[at] = matcher->position + 1;
        const struct operation_code *code = &matcher->expression->code.items[at];
        if (code->operation == OP_BYTE)
            vec_push(&matcher->waiting, at);
        if (code->operation == OP_FORK || code->operation == OP_JUMP)
            vec_push(&matcher->pending, at + (uint32_t)code->distance);
        if (code->operation == OP_FORK ||
            (code->operation == OP_ASSERT && anchor_holds(matcher, code->anchor)))
            vec_push(&matcher->pending, at + 1);
    }
    return false;
}

bool expression_matches(const struct expression *expression, const char *text) {
    struct matcher matcher = {expression, (const uint8_t *)text,
                              .visited = xcalloc(expression->code.count + 1, sizeof(size_t))};
    bool matched;
    for (;; matcher.position++) {
        uint8_t byte = matcher.text[matcher.position];
        vec_push(&matcher.pending, 0);
        matched = follow(&matcher);
        if (matched || !byte)
            break;
        vec_each (at, &matcher.waiting)
            if (expression->code.items[*at].bytes[byte / 8] >> byte % 8 & 1)
                vec_push(&matcher.pending, *at + 1);
        matcher.waiting.count = 0;
    }
    free(matcher.visited);
    vec_free(&matcher.pending);
    vec_free(&matcher.waiting);
    return matched;
}
