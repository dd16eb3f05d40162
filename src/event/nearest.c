#include "event/nearest.h"

#include "base/text.h"

#include <ctype.h>

enum { MOST_SUGGESTED = 3, FAR = 1000, LONGEST_COMPARED = 200 };

struct candidate {
    const char *name;
    size_t distance;
};

/* Case, and the kind of separator, are no difference. */
static void normalise(const char *text, char *plain) {
    size_t length = strnlen(text, LONGEST_COMPARED);
    for (size_t i = 0; i < length; i++)
        plain[i] = strchr("-.:", text[i]) ? '_' : (char)tolower((unsigned char)text[i]);
    plain[length] = '\0';
}

static size_t distance_to(const char *word, const char *name) {
    char plain[LONGEST_COMPARED + 1];
    normalise(name, plain);
    size_t length = strlen(word), other = strlen(plain), limit = MIN_OF(length / 3 + 1, 5);
    size_t apart = MAX_OF(length, other) - MIN_OF(length, other);
    size_t distance = apart <= limit ? text_distance(word, plain) : FAR;
    if (distance <= limit)
        return distance;
    return length > 3 && strstr(plain, word) ? limit + MIN_OF(apart, LONGEST_COMPARED) : FAR;
}

/* A name may have been given without its subsystem. */
static size_t distance_to_any_part(const char *word, const char *name) {
    const char *colon = strchr(name, ':');
    size_t whole = distance_to(word, name), part = colon ? distance_to(word, colon + 1) : FAR;
    return MIN_OF(whole, part);
}

static int compare_candidates(const void *first, const void *second) {
    const struct candidate *a = first, *b = second;
    return a->distance != b->distance ? ORDER_OF(a->distance, b->distance)
                                      : strcmp(a->name, b->name);
}

char *nearest_advice(const char *word, const string_vec *names, const char *otherwise) {
    char plain[LONGEST_COMPARED + 1];
    normalise(word, plain);
    VEC(struct candidate) near = {0};
    vec_each (name, names) {
        struct candidate candidate = {*name, distance_to_any_part(plain, *name)};
        if (candidate.distance < FAR)
            vec_push(&near, candidate);
    }
    vec_sort(&near, compare_candidates);
    text_vec best = {0};
    vec_each (candidate, &near)
        if (best.count < MOST_SUGGESTED && candidate->distance <= near.items[0].distance + 2 &&
            !(best.count && text_equal(vec_last(&best), candidate->name)))
            vec_push(&best, candidate->name);
    struct buffer text = {0};
    for (size_t i = 0; i < best.count; i++) {
        const char *before = i + 1 < best.count ? ", " : " or ";
        buffer_printf(&text, "%s%s", i ? before : "; did you mean ", best.items[i]);
    }
    buffer_append_text(&text, best.count ? "?" : otherwise);
    vec_free(&best);
    vec_free(&near);
    return buffer_text(&text);
}
