/* The letters after an event's colon, with perf's meanings. */
#include "base/text.h"
#include "event/generic.h"
#include "event/spelling.h"

#define MODIFIERS "ukhpPGHIDeW"

enum { HIGHEST_PRECISION = 3 };

static unsigned count_letter(const char *text, size_t length, char letter) {
    unsigned count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] == letter;
    return count;
}

bool modifiers_are_valid(const char *text, size_t length) {
    return length && strspn(text, MODIFIERS) >= length &&
           count_letter(text, length, 'p') <= HIGHEST_PRECISION;
}

bool modifiers_fail_invalid(const char *text, struct error *error) {
    if (strchr(text, 'S') && !text[strspn(text, MODIFIERS "S")])
        return error_usage(error,
                           "the modifier S is not supported: each event takes its own samples");
    return error_usage(error,
                       "'%s' is not a set of modifiers; they are u, k, h, p (up to ppp), P, "
                       "G, H, I, D, e and W",
                       text);
}

/* The first mode that is named leaves out the others; a group's modifiers add to its members'. */
static void choose_modes(const char *modifiers, struct event *event) {
    struct perf_event_attr *attr = &event->attr;
    if (strpbrk(modifiers, "ukh") && !event->modes_given) {
        attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
        event->modes_given = true;
    }
    attr->exclude_user &= !strchr(modifiers, 'u');
    attr->exclude_kernel &= !strchr(modifiers, 'k');
    attr->exclude_hv &= !strchr(modifiers, 'h');
}

void modifiers_apply(const char *modifiers, struct event *event) {
    struct perf_event_attr *attr = &event->attr;
    choose_modes(modifiers, event);
    event->most_precise |= strchr(modifiers, 'P') != NULL;
    unsigned precision = attr->precise_ip + count_letter(modifiers, strlen(modifiers), 'p');
    attr->precise_ip =
        event->most_precise ? HIGHEST_PRECISION : MIN_OF(precision, HIGHEST_PRECISION);
    if (strpbrk(modifiers, "GH")) {
        attr->exclude_guest = !strchr(modifiers, 'G');
        attr->exclude_host = !strchr(modifiers, 'H');
    } else if (attr->precise_ip && !attr->exclude_host) {
        attr->exclude_guest = 1; /* Intel's precise samples cannot be taken in a guest */
    }
    attr->exclude_idle |= strchr(modifiers, 'I') != NULL;
    attr->pinned |= strchr(modifiers, 'D') != NULL;
    attr->exclusive |= strchr(modifiers, 'e') != NULL;
    event->weak_group |= strchr(modifiers, 'W') != NULL;
}

void modifiers_show(const char *modifiers, struct event *event) {
    if (!*modifiers || event->name_given)
        return;
    char *bare = event->name;
    bool needs_colon = !event->shows_modifiers && !text_ends_with(bare, "/");
    event->name = xasprintf("%s%s%s", bare, needs_colon ? ":" : "", modifiers);
    event->shows_modifiers = true;
    free(bare);
}

void event_list_confine(event_list *events, const char *modes) {
    vec_each (event, events) {
        if (!event->modes_given && !event->tool && !event->whole_cpus) {
            modifiers_apply(modes, event);
            modifiers_show(modes, event);
        }
    }
}

bool event_narrow_to_user(struct event *event) {
    if (event->modes_given || event->attr.exclude_kernel || event->whole_cpus || event->probe)
        return false;
    event->attr.exclude_kernel = event->attr.exclude_hv = 1;
    if (!event->counts_time) /* the clocks count time in the kernel all the same */
        modifiers_show("u", event);
    return true;
}

bool event_occurs_in_kernel_only(const struct event *event) {
    if (event->attr.type == PERF_TYPE_TRACEPOINT)
        return !event->fires_in_user_mode;
    uint64_t config = event->attr.config;
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           (config == PERF_COUNT_SW_CONTEXT_SWITCHES || config == PERF_COUNT_SW_CPU_MIGRATIONS ||
            config == SOFTWARE_CGROUP_SWITCHES);
}
